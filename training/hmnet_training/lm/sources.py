"""The texts and word lists that a recipe names, read into terms that the model can say."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.text.terms import Entry
from hmnet_training.corpus.markers import without_markers
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance
from hmnet_training.jobs import Workspace
from hmnet_training.lm.settings import Rewrites, Words, WrittenText
from hmnet_training.lm.text import BREAK, Text, read_lines

_FOREIGN = re.compile("[ -~]")  # in a list of Japanese words: English, and digits that the list has masked
_MASKED = re.compile("[0-9]")
_REWRITE_CHANCE = 0.8  # speakers mix their dialect with the standard language


@dataclass(frozen=True)
class TextReader:
    """Reads lines as cached steps, and pronounces them for one phone set."""

    work: Workspace
    words: Words
    corpora: Path
    pronouncer: Pronouncer
    phone_set: Sequence[str]

    def transcripts(self, lines: Sequence[str]) -> Text:
        return self._read(list(dict.fromkeys(lines)), in_bulk=False)

    def more_dev(self) -> list[Utterance]:
        return [without_markers(utterance) for path in self.words.dev for utterance in read_source(self.corpora / path)]

    def written(self, source: WrittenText) -> Text:
        lines = self.lines_of(source)
        numbers = {line: number for number, line in enumerate(dict.fromkeys(lines))}
        text = self._read(list(numbers), self.words.in_bulk)
        if source.repeats:
            text = text.selected(np.array([numbers[line] for line in lines], np.int32))
        return text.run_together(self.words.run_together)

    def lines_of(self, source: WrittenText) -> list[str]:
        """A share is chosen by each line's hash, so a larger share holds every smaller one."""
        lines = [line for line in self._all_lines(source) if _is_in_share(line, source)]
        return _rewritten(lines, source.rewrites) if source.rewrites else lines

    def held_out_lines(self) -> list[str]:
        """Return lines that the texts' shares leave out, to join dev."""
        lines = []
        for source in self.words.texts:
            if source.held_out:
                others = [line for line in self._all_lines(source) if not _is_in_share(line, source)]
                lines += Random(0).sample(others, min(source.held_out, len(others)))
        return lines

    def general_frequencies(self, least: float) -> dict[Entry, float]:
        """Give the frequency of each word of `wordfreq` to the terms that it is read as."""
        frequencies = word_frequencies(self.pronouncer.language)
        unwanted = _MASKED if self.pronouncer.writing.separator else _FOREIGN
        wanted = {word: share for word, share in frequencies.items() if share >= least and not unwanted.search(word)}
        text = self._read(list(wanted), self.words.in_bulk)
        is_term = text.tokens != BREAK
        shares = np.array(list(wanted.values()))[text.sentence_numbers()[is_term]]
        totals = np.bincount(text.tokens[is_term], shares, len(text.entries))
        return {entry: total for entry, total in zip(text.entries, totals.tolist(), strict=True) if entry.phones}

    def pronounced(self, text: Text) -> Text:
        """Give each entry its usual pronunciation, or none if the model could not or should not say it."""
        phones = set(self.phone_set)
        excluded = self.words.excluded
        entries = []
        for entry in text.entries:
            usual = self._respelled(next(iter(self.pronouncer.variants(entry)), entry))
            is_excluded = excluded is not None and excluded.search(usual.term.text)
            entries.append(usual if phones.issuperset(usual.phones) and not is_excluded else Entry(usual.term, ()))
        return Text.joined([Text(entries, text.tokens)])

    def _respelled(self, entry: Entry) -> Entry:
        spelling = self.words.usual_spellings.get(entry.term.text)
        return Entry(entry.term._replace(text=spelling), entry.phones) if spelling else entry

    def _all_lines(self, source: WrittenText) -> list[str]:
        return [line for path in source.files for line in read_text(self.corpora / path).splitlines()]

    def _read(self, lines: list[str], in_bulk: bool) -> Text:
        return self.pronounced(self.work.step(read_lines, lines, self.pronouncer.language, in_bulk))


def _is_in_share(line: str, source: WrittenText) -> bool:
    return zlib.crc32(line.encode()) < source.share * 2**32


def _rewritten(lines: Sequence[str], rewrites: Rewrites) -> list[str]:
    random = Random(0)
    changed = []
    for line in lines:
        new = line
        for pattern, replacement in rewrites:
            if pattern.search(new) and random.random() < _REWRITE_CHANCE:
                new = pattern.sub(replacement, new)
        if new != line:
            changed.append(new)
    return changed


def word_frequencies(language: str) -> dict[str, float]:
    try:
        import wordfreq
    except ImportError:
        raise InputError("words.least_frequency needs wordfreq: in hmnet's folder, pip install '.[train]'") from None
    frequencies: dict[str, float] = wordfreq.get_frequency_dict(language, "large")
    return frequencies
