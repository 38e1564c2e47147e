"""From written English to the words that a reader says."""

import re
from collections.abc import Iterator
from itertools import islice, product

from hmnet.text.english import figures, numerals
from hmnet.text.english.figures import Ways
from hmnet.text.english.words import MONTHS, TITLES, term_of
from hmnet.text.terms import Term
from hmnet.text.writing import Wording

_MOST_WAYS = 8
_LONGEST_ACRONYM = 5
_SHOUTED = re.compile(r"[^a-z]*[A-Z]{2}[^a-z]*")
_LEAST_SHOUTED_WORDS = 3

# These are read the same with a full stop and without.
_ABBREVIATIONS = {short.rstrip("."): [word] for word, short in TITLES.items()} | {
    "Dr": ["doctor", "drive"], "Ms": ["Ms."], "Prof": ["professor"], "St": ["Saint", "Street"], "Mt": ["Mount"],
    "Jr": ["junior"], "Sr": ["senior"], "Ave": ["Avenue"], "Rd": ["Road"], "Blvd": ["Boulevard"],
    "Ltd": ["Limited"], "Dept": ["Department"], "Capt": ["Captain"], "Lt": ["Lieutenant"], "Sgt": ["Sergeant"],
    "vs": ["versus"], "etc": ["etcetera"], "approx": ["approximately"], "mph": ["miles per hour"],
}  # fmt: skip
_MONTHS = {month[:3]: month for month in MONTHS} | {"Sept": "September"}
_DOTTED = {"eg": ["for example", "E G"], "ie": ["I E", "that is"]}
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (number // 10) + _ROMAN_UNITS[number % 10]: number for number in range(2, 40)}
_SIGNS = {"&": "and", "+": "plus", "=": "equals", "@": "at", "%": "percent", "#": "number", ".": "dot"}

_LETTER = r"[^\W\d_]"
_END = r"(?![^\W_])"
_WORD = rf"(?i:uh-huh|mm-hmm|e-mail|wi-fi|t-shirts?){_END}|(?:{_LETTER}[\u0300-\u036f]*)+(?:['’]{_LETTER}+)*"
ABBREVIATION = rf"(?:{'|'.join(_ABBREVIATIONS)})(?![\w'’])\.?"
DOTTED_LETTERS = rf"[A-Za-z](?:\.[A-Za-z])+{_END}\.?"
_TOKEN = re.compile(
    rf"(?P<meridiem>(?:(?<=\d)|(?<=\d ))(?i:[ap]\.?m){_END})"
    rf"|(?P<month>(?:{'|'.join(_MONTHS)})\.?(?= \d))"
    rf"|(?P<numbered>No\.(?= ?\d))"
    rf"|(?P<abbreviation>{ABBREVIATION})"
    rf"|(?P<letters>{DOTTED_LETTERS})"
    rf"|(?P<word>{_WORD})"
    rf"|{figures.PATTERN}"
    r"|(?P<range>(?<=\d)[-–](?=[$€£¥]?\d))"
    rf"|(?P<sign>[&+=@%]|#(?=\d)|(?<=\w)\.(?=(?:com|org|net|edu|gov|io|co|jp|uk|js){_END}))"
)
_SENTENCE_OPENING = re.compile(rf"(?:^\W*|(?<!\b[MDS][rst])(?<!Mrs)[.?!:]\W+|[\"“‘])(?!{ABBREVIATION})[A-Z](?![A-Z.])")


def read(text: str) -> list[Term]:
    """Return the usual way to say a text. Words keep their capitals, unless a whole sentence is in capitals."""
    if _SHOUTED.fullmatch(text) and len(text.split()) >= _LEAST_SHOUTED_WORDS:
        text = text.lower()
    terms = []
    for match in _TOKEN.finditer(text):
        if match.lastgroup == "word":
            terms.append(term_of(match[0]))
        else:
            terms += map(term_of, _ways_to_say(match)[0])
    return terms


def read_uncapitalised(text: str) -> list[Term]:
    """Read a corpus, without the capitals that start sentences, or the lone letters of words that were broken off."""
    terms = read(_SENTENCE_OPENING.sub(lambda match: match[0].lower(), text))
    return [term for term in terms if len(term.text) > 1 or term.text == "a" or term.text.isupper()]


def wordings(text: str) -> list[Wording]:
    """Return the ways to say each stretch between spaces that has something to say."""
    return [
        Wording(
            start, [[term_of(word) for part in way for word in part] for way in islice(product(*parts), _MOST_WAYS)]
        )
        for start, parts in _stretches(text)
    ]


def _stretches(text: str) -> Iterator[tuple[int, list[Ways]]]:
    start = end = 0
    parts: list[Ways] = []
    for match in _TOKEN.finditer(text):
        between = text[end : match.start()]
        if parts and (space := re.match(r"(?s).*\s", between)):
            yield start, parts
            start = end + space.end()
            parts = []
        parts.append(_ways_to_say(match))
        end = match.end()
    if parts:
        yield start, parts


def _ways_to_say(match: re.Match[str]) -> Ways:
    text = match[0]
    letters = text.replace(".", "")
    match match.lastgroup:
        case "word":
            may_be_acronym = text.isupper() and text.isalpha() and 1 < len(text) <= _LONGEST_ACRONYM
            said = [text, " ".join(text)] if may_be_acronym else [text]
            if text in _ROMAN:
                number = numerals.spell(_ROMAN[text])
                said += [" ".join(number), " ".join(["the", *numerals.as_ordinal(number)])]
        case "meridiem":
            said = [letters.upper()]
        case "month":
            said = [_MONTHS[letters]]
        case "numbered":
            said = ["number"]
        case "abbreviation":
            said = _ABBREVIATIONS[letters]
            if not re.match(" [A-Z]", match.string[match.end() : match.end() + 2]):  # Main St., and not St. Paul
                said = said[::-1]
        case "letters":
            said = _DOTTED.get(letters.lower(), [letters.upper(), " ".join(letters.upper())])
        case "range":
            said = ["to", ""]
        case "sign":
            said = [_SIGNS[text]]
        case _:
            return figures.ways_to_say(match)
    return [way.split() for way in said]
