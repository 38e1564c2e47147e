"""Make the files that the English vocabulary and punctuation are made from. docs/written-form.md has the commands."""

import argparse
import logging
from pathlib import Path

from hmnet._util.textfile import read_text
from hmnet.text import writing_for
from hmnet.text.letter_to_sound import Rules
from hmnet_training.corpus.lexicon import read_cmudict
from hmnet_training.corpus.sources import read_source
from hmnet_training.english import marks, prose
from hmnet_training.english.lexicon import Spellings, build_lexicon
from hmnet_training.english.rules import learn_rules
from hmnet_training.jobs import log
from hmnet_training.lm.sources import word_frequencies

_WORD_LIST = "usr/share/dict/american-english-large"
_RULES_HEADER = "# Learned from CMUdict (BSD-2-Clause, Carnegie Mellon University) by hmnet_training.english.\n"
_LEAST_FREQUENCY = 5e-8  # of the words that rules are learned from; CMUdict's rarest are nearly all surnames
_TESTED_EVERY = 20  # words


def write_rules(path: Path) -> None:
    frequencies = word_frequencies("en")
    entries = [entry for entry in reversed(read_cmudict()) if frequencies.get(entry.term.text, 0) >= _LEAST_FREQUENCY]
    words = {term.text: phones for term, phones in entries if term.text.isascii() and term.text.isalpha()}
    tested = {word: words.pop(word) for word in list(words)[::_TESTED_EVERY]}
    path.write_text(_RULES_HEADER + learn_rules(words))
    rules = Rules(path.read_text())
    right = sum(rules.pronounce(word) == [phones] for word, phones in tested.items())
    log.info("%.1f%% of %d held-out words are wholly right", 100 * right / len(tested), len(tested))


def write_prose(corpora: Path, root: Path) -> None:
    speech = [utterance for part in ("dev", "test") for utterance in read_source(corpora / f"libri/{part}.tsv")]
    held_out = prose.HeldOut(utterance.text for utterance in speech)
    (corpora / "en-prose").mkdir(exist_ok=True)
    for source in prose.SOURCES:
        sentences = prose.sentences_of(source, root)
        kept = [sentence for sentence in sentences if not held_out.is_in(sentence)]
        (corpora / f"en-prose/{source}.txt").write_text("\n".join(kept) + "\n", encoding="utf-8")
        log.info("%s: %d sentences, without %d that repeat dev or test", source, len(kept), len(sentences) - len(kept))


def write_lexicon(corpora: Path, root: Path) -> None:
    paths = sorted([*corpora.glob("en-text/*.txt*"), *corpora.glob("en-prose/*.txt")])
    texts = (read_text(path).splitlines() for path in paths)
    spellings = Spellings(texts, read_text(root / _WORD_LIST).split())
    transcripts = (utterance.text for utterance in read_source(corpora / "libri/train.tsv"))
    needed = {entry.term.text.lower() for text in transcripts for entry in writing_for("en").read(text)}
    entries = build_lexicon(read_cmudict(), spellings, word_frequencies("en"), needed)
    (corpora / "en-words").mkdir(exist_ok=True)
    lines = [f"{term.text} {' '.join(phones)}\n" for term, phones in entries]
    (corpora / "en-words/lexicon.txt").write_text("".join(lines), encoding="utf-8")


def write_marks(corpora: Path, root: Path) -> None:
    (corpora / "en-marks").mkdir(exist_ok=True)
    for part, more in ("dev", marks.prompts(root)), ("test", ()):
        speech = [*marks.with_marks(read_source(corpora / f"libri/{part}.tsv")), *more]
        (corpora / f"en-marks/{part}.tsv").write_text(marks.manifest_of(speech), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m hmnet_training.english")
    steps = parser.add_subparsers(dest="step", required=True)
    steps.add_parser("rules", help="learn letter-to-sound rules from CMUdict").add_argument("file", type=Path)
    for name, made, write in (
        ("prose", "en-prose/", write_prose),
        ("lexicon", "en-words/lexicon.txt", write_lexicon),
        ("marks", "en-marks/, manifests with punctuation", write_marks),
    ):
        step = steps.add_parser(name, help=f"write {made}")
        step.set_defaults(write=write)
        step.add_argument("corpora", type=Path, help="the folder that holds libri/ and en-text/")
        step.add_argument("--root", type=Path, default=Path("/"), help="where Debian's packages are unpacked")
    arguments = parser.parse_args()

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    if arguments.step == "rules":
        write_rules(arguments.file)
    else:
        arguments.write(arguments.corpora, arguments.root)


if __name__ == "__main__":
    main()
