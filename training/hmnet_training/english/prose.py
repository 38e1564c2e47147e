"""Sentences of older English, from the files of Debian's packages."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

_SENTENCE_BREAK = re.compile(r"(?:(?<=[.?!])|(?<=[.?!][\"'”’]))(?<!Mr\.)(?<!Mrs\.)(?<![DS][rt]\.)\s+(?=[\"'“‘]?[A-Z])")
_R_STRING = re.compile(rb"\x00[\x00\x04][\x00\x80]\x09(\x00[\x00-\x7f]..)", re.DOTALL)  # its flags, and its length
_QUOTATION = re.compile(r"\n\n((?: {12,}\S.*\n)+) +\[1913 Webster\]")
_LEAST_WORDS = 3
_SHARED_WORDS = 7  # in a row, from which a sentence counts as taken from a transcript
_LEAST_SHARED_SENTENCE = 4  # words; shorter sentences, such as "I don't know", belong to everybody


def _novels(root: Path) -> Iterator[str]:
    for package in ("janeaustenr", "tokenizers"):
        for data in _inflated(root / "usr/lib/R/site-library" / package / "data/Rdata.rdb", header=4):
            text = "\n".join(_r_strings(data)).replace("\r", "").replace("_", "")
            story = re.split(r"(?i)End of (?:the )?Project Gutenberg", text)[0]
            yield from (part for part in re.split(r"\n\s*\n", story) if "gutenberg" not in part.lower())


def _quotations(root: Path) -> Iterator[str]:
    """Only the part of the dictionary that was printed in 1913 is in the public domain."""
    dictionary = gzip.decompress((root / "usr/share/dictd/gcide.dict.dz").read_bytes()).decode("latin-1")
    for quotation in _QUOTATION.findall(dictionary):
        text = re.split(r"--(?=[A-Z1-3])", quotation)[0]  # its author follows
        if not re.search(r"[{\\]", text):
            yield re.sub(r"\[.*?\]|\. \. \.", "", text, flags=re.DOTALL)


def _examples(root: Path) -> Iterator[str]:
    for part in ("noun", "verb", "adj", "adv"):
        yield from re.findall(r'"([^"\n]+)"', (root / f"usr/share/wordnet/data.{part}").read_text())


def _commentary(root: Path) -> Iterator[str]:
    for data in _inflated(root / "usr/share/sword/modules/comments/zcom/tdavid/ot.czz", header=0):
        for paragraph in re.split(r"</?(?:div|p|title|lb)\b[^>]*>", data.decode(errors="ignore")):
            text = re.sub("<[^>]*>", "", paragraph)
            yield from (sentence for sentence in _sentences(text) if not re.search(r"[\d&]|^Ver|[A-Z]{3}", sentence))


SOURCES: dict[str, Callable[[Path], Iterable[str]]] = {
    "novels": _novels,
    "quotations": _quotations,
    "examples": _examples,
    "commentary": _commentary,
}


def sentences_of(source: str, root: Path) -> list[str]:
    """`root` is where the packages are installed or unpacked."""
    sentences = (sentence for paragraph in SOURCES[source](root) for sentence in _sentences(paragraph))
    return [sentence for sentence in sentences if len(sentence.split()) >= _LEAST_WORDS and not sentence.isupper()]


class HeldOut:
    """Recognises sentences that repeat a transcript of held-out speech."""

    def __init__(self, transcripts: Iterable[str]) -> None:
        self._runs: dict[int, set[tuple[str, ...]]] = {}
        for words in map(self._words, transcripts):
            if len(words) >= _LEAST_SHARED_SENTENCE:
                length = min(len(words), _SHARED_WORDS)
                self._runs.setdefault(length, set()).update(_runs(words, length))

    def is_in(self, sentence: str) -> bool:
        words = self._words(sentence)
        return any(not runs.isdisjoint(_runs(words, length)) for length, runs in self._runs.items())

    @staticmethod
    def _words(text: str) -> list[str]:
        return re.findall("[a-z]+", text.lower())


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _sentences(paragraph: str) -> list[str]:
    return _SENTENCE_BREAK.split(" ".join(paragraph.split()))


def _inflated(path: Path, header: int) -> Iterator[bytes]:
    """R's databases and SWORD's modules are both zlib streams end to end, R's with a length before each."""
    rest = path.read_bytes()
    while (start := rest.find(b"\x78\x9c", header)) >= 0:
        stream = zlib.decompressobj()
        yield stream.decompress(rest[start:])
        rest = stream.unused_data


def _r_strings(data: bytes) -> Iterator[str]:
    for match in _R_STRING.finditer(data):
        yield data[match.end() : match.end() + int.from_bytes(match[1])].decode(errors="ignore")
