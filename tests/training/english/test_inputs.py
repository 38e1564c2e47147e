from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import Entry, Term
from hmnet_training.corpus.sources import read_source
from hmnet_training.english.lexicon import Spellings, build_lexicon
from hmnet_training.english.marks import with_marks
from hmnet_training.english.prose import HeldOut
from hmnet_training.english.rules import learn_rules

LINES = [
    "It may rain in May.",
    "Mister SUZUKI works at NASA.",
    "I saw it on YouTube.",
    "I like YouTube and youtube.",
] * 20
WORD_LIST = ["may", "May", "rain", "NASA", "YouTube", "us", "US"]


def test_words_get_the_capitals_that_they_have_inside_sentences():
    spellings = Spellings([LINES], WORD_LIST)
    found = [spellings.of(word) for word in ("may", "rain", "suzuki", "nasa", "youtube", "nasa's")]
    assert found == [["may", "May"], ["rain"], ["Suzuki"], ["NASA"], ["YouTube"], ["NASA's"]]


def test_the_lexicon_has_the_dictionarys_words_and_guesses_for_needed_ones():
    dictionary = [Entry(Term("rain"), ("R", "EY", "N")), Entry(Term("mr"), ("M", "IH", "S", "T", "ER"))]
    entries = build_lexicon(dictionary, Spellings([LINES], WORD_LIST), {"asakusa": 1e-7}, {"rained"})
    said = {term.text.lower(): " ".join(phones) for term, phones in reversed(entries)}
    assert (said["rain"], said["rained"], said["asakusa"]) == ("R EY N", "R EY N D", "AA S AA K UW S AA")
    assert "mr" not in said


def test_prose_that_repeats_held_out_speech_is_recognised():
    held_out = HeldOut(["SHE FOUND THE DOOR BUT IT WAS LOCKED OUTSIDE", "HE KNOWS THEM BOTH", "I KNOW"])
    assert held_out.is_in("At last she found the door, but it was locked.")
    assert held_out.is_in("He knows them both!")
    assert not held_out.is_in("I know she found the door.")


def test_rules_carry_a_context_over_to_new_words():
    words = {}
    for last in "bdlmnt":
        words |= {f"ca{last}": ("K", "AE", last.upper()), f"ce{last}": ("S", "EH", last.upper())}
    rules = Rules(learn_rules(words))
    assert rules.pronounce("cace") == [("K", "AE", "S", "EH")]


def test_listed_marks_are_put_after_their_words(tmp_path):
    (tmp_path / "a.wav").touch()
    (tmp_path / "dev.tsv").write_text("id\taudio\ttext\nother\ta.wav\tA B\n5639-40744-0009\ta.wav\tA B C D E F G\n")
    assert [utterance.text for utterance in with_marks(read_source(tmp_path / "dev.tsv"))] == ["a, b c, d e f g?"]
