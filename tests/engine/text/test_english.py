import random
import re
from decimal import Decimal

import pytest

from hmnet.text import writing_code, writing_for
from hmnet.text.english import numerals
from hmnet.text.punctuation import Boundary

ENGLISH = writing_for("en")
DICTIONARY = {"hope": "HH OW P", "color": "K AH L ER", "torch": "T AO R CH", "snow": "S N OW", "ball": "B AO L"}
AROUND_NUMBERS = (
    "a and oh point percent dollars dollar cents AM PM o'clock at room May people uh or the first twentieth"
)


def terms_of(said):
    return [ENGLISH.term_of(word) for word in said.split()]


def written(said, pauses=()):
    return " ".join(group.text for group in ENGLISH.group(terms_of(said), pauses) if not group.filler)


def ways_to_say(text):
    ways = [[]]
    for wording in ENGLISH.wordings(text):
        ways = [before + [term.text for term in way] for before in ways for way in wording.ways]
    return [" ".join(way) for way in ways]


def random_speech(chance, more=()):
    numeral_words = [*numerals.UNITS, *numerals.TENS, "twelve", "nineteen", "hundred", "hundred", "thousand", "million"]
    words = [*numeral_words, *AROUND_NUMBERS.split(), *more]
    return " ".join(chance.choices(words, k=chance.randint(1, 7)))


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("three people", "three people"),
        ("one of the twenty five", "one of the 25"),
        ("a hundred and five", "105"),
        ("a hundred times", "a hundred times"),
        ("thirty five thousand eight hundred yen", "¥35,800"),
        ("twelve dollars and fifty cents", "$12.50"),
        ("two point five million", "2.5 million"),
        ("five percent", "5%"),
        ("in nineteen eighty four", "in 1984"),
        ("the nineteen nineties", "the 1990s"),
        ("March third", "March 3rd"),
        ("the twenty first", "the 21st"),
        ("at three thirty", "at 3:30"),
        ("seven oh five PM", "7:05 PM"),
        ("room four oh two", "room 402"),
        ("five five five oh one nine nine", "555-0199"),
        ("two or three hundred", "two or three hundred"),
        ("fifteen twenty minutes", "fifteen twenty minutes"),
        ("three fifty", "three fifty"),
        ("a twenty second delay", "a twenty second delay"),
        ("um the B B C", "the BBC"),
        ("plan B I think", "plan B I think"),
        ("mister Tanaka saw a doctor", "Mr. Tanaka saw a doctor"),
    ],
)
def test_speech_is_written_as_people_write_it(said, text):
    assert written(said) == text


def test_a_pause_ends_a_number():
    assert written("one hundred twenty", [0, 0, 0.5]) == "100 20"


def test_a_spoken_number_is_written_with_its_value():
    chance = random.Random(0)
    for _ in range(1000):
        number = 10 + chance.randrange(10 ** chance.randint(1, 13)) // (step := 10 ** chance.randint(0, 6)) * step
        words = numerals.spell(number)
        digits, _, scale = written(" ".join(chance.choice([words, numerals.with_and(words)]))).partition(" ")
        assert Decimal(digits.replace(",", "")) * numerals.SCALES.get(scale, 1) == number


def test_what_is_written_in_digits_can_be_read_aloud_as_it_was_said():
    def without_choices(said):
        """Leave out what a reader may choose without changing a value."""
        return re.sub(r"^a ", "one ", said).replace("oh", "zero").replace(" and ", " ")

    chance = random.Random(0)
    numbers = 0
    for _ in range(5000):
        words = random_speech(chance).split()
        for group in ENGLISH.group(terms_of(" ".join(words))):
            if group.is_number:
                numbers += 1
                said = " ".join(words[group.terms])
                assert without_choices(said) in map(without_choices, ways_to_say(group.text)), words
    assert numbers > 1000


def test_settled_terms_are_written_the_same_whatever_follows():
    chance = random.Random(0)
    for _ in range(3000):
        terms = terms_of(random_speech(chance, ["B", "I", "mister", "Tanaka", "minutes", "sixties", "second"]))
        pauses = chance.choices([0, 0, 0, 0.5], k=len(terms))
        whole = ENGLISH.group(terms, pauses)
        for count in range(len(terms)):
            settled = ENGLISH.group(terms[: ENGLISH.settled(terms[:count])], pauses)
            assert settled == whole[: len(settled)], terms


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "Dr. Smith paid $1,250.75.",
            "doctor Smith paid one thousand two hundred fifty dollars and seventy five cents",
        ),
        ("On Jan. 3, 2024", "On January third twenty twenty four"),
        ("at 9:05 a.m.", "at nine oh five AM"),
        ("-3.5% & 2 km", "minus three point five percent and two kilometers"),
        ("10-20 on Main St.", "ten to twenty on Main Street"),
        ("the 1960s", "the nineteen sixties"),
        ("IT WAS LATE", "it was late"),
    ],
)
def test_text_is_read_as_people_say_it(text, said):
    assert " ".join(entry.term.text for entry in ENGLISH.read(text)) == said


@pytest.mark.parametrize(
    ("text", "said"),
    [("Henry VIII", "Henry the eighth"), ("1984", "one thousand nine hundred and eighty four"), ("NHK", "N H K")],
)
def test_text_may_be_said_in_other_ways(text, said):
    assert said in ways_to_say(text)


def test_any_text_can_be_read_and_scored():
    chance = random.Random(0)
    pieces = [*"0123456789$€%.,:/-' ()#&sKm٣²½İ", "th", "000", "May ", " pm", " million", "St.", "9" * 30]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        assert all(wording.ways for wording in ENGLISH.wordings(text))
        assert all(ENGLISH.scoring_units(text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("MISTER SMITH CAME IN EIGHTEEN SIXTY ONE", "Mr. Smith came, in 1861."),
        ("a hundred and five per cent", "105%"),
        ("twenty-five dollars", "Um, $25!"),
        ("two thousand and ten", "2010"),
        ("at seven thirty a m", "at 7:30 AM"),
        ("the B B C is okay", "The BBC is OK"),
        ("it's well-known", "It’s well known"),
    ],
)
def test_spellings_of_the_same_speech_score_alike(one, other):
    assert ENGLISH.scoring_units(one) == ENGLISH.scoring_units(other)


@pytest.mark.parametrize(("one", "other"), [("fifteen", "50"), ("it's", "its"), ("$5", "5"), ("first", "1")])
def test_other_words_score_as_errors(one, other):
    assert ENGLISH.scoring_units(one) != ENGLISH.scoring_units(other)


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("hoped", "HH OW P T"),
        ("torches", "T AO R CH IH Z"),
        ("colour", "K AH L ER"),
        ("snowball", "S N OW B AO L"),
        ("GPUs", "JH IY P IY Y UW Z"),
        ("blick", "B L IH K"),
        ("Hakone", "HH AA K OW N EY"),
        ("Shibuya", "SH IY B UW Y AA"),
        ("Ryoutsu", "R Y OW T S UW"),
    ],
)
def test_an_unknown_word_is_guessed(word, phones):
    def known(part):
        return [tuple(DICTIONARY[part].split())] if part in DICTIONARY else []

    assert " ".join(ENGLISH.guess(word, known)[0]) == phones


def test_a_word_in_another_script_is_not_guessed():
    assert ENGLISH.guess("東京", lambda _: []) == []


def test_phones_have_ipa_labels():
    assert "".join(ENGLISH.ipa(["TH", "AE", "NG", "K", "S"])) == "θæŋks"


def test_a_model_keeps_its_plain_text_unless_its_card_asks_for_the_written_form():
    plain = writing_for(writing_code("en", written_form=False))
    assert plain.text_of(terms_of("twenty five")) == "twenty five"


@pytest.mark.parametrize(
    "text",
    ["Where is the station?", "Yes, I think so.", "Can you hear me?", "Thank you.| How much is it?", "It is raining."],
)
def test_marks_follow_the_wording_and_the_pauses(text):
    words = re.findall(r"(\w+)([,.?]?)(\|?)", text)
    following = [*(word for word, _, _ in words[1:]), None]
    boundaries = [
        Boundary(word, after, 0.6 if pause else 0.1 if mark == "," else 0)
        for (word, mark, pause), after in zip(words, following, strict=True)
    ]
    marks = ENGLISH.punctuator().marks(boundaries)
    assert [ENGLISH.mark_symbols[mark] for mark in marks] == [mark for _, mark, _ in words]
