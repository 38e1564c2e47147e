"""A pronouncing dictionary whose words have their usual capitals: CMUdict's words, and guesses for common others."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from hmnet.text import writing_for
from hmnet.text.english import romaji
from hmnet.text.english.pronouncing import LETTER_NAMES, spelled
from hmnet.text.english.words import MONTHS
from hmnet.text.terms import Entry, Phones, Term

_ENGLISH = writing_for("en")
_MOST_VOTES = 20  # of one text on one word, so that a text full of hotels' names does not decide for "hotel"
_LIST_VOTES = 4  # of the word list, for lower case
_SECOND_SHARE = 0.15  # of the votes, and
_SECOND_USES = 15  # for a second spelling, as "May" is beside "may"
_LEAST_LISTED_FREQUENCY = 3e-8  # for a word that CMUdict lacks and the word list has
_LEAST_NAME_FREQUENCY = 1e-7  # for one that the word list lacks too,
_LEAST_NAME_USES = 3  # and that the texts write with a capital
_LEAST_JAPANESE_FREQUENCY = 4e-8  # for a Japanese name in Latin letters, and
_LEAST_JAPANESE_LETTERS = 7  # below which too many other words are made of Japanese syllables
_LEAST_SURNAME_LETTERS = 4
_ALWAYS = (*LETTER_NAMES, *MONTHS, "AM", "PM")
_ALSO_WORDS = ("a", "am", "may", "march")
_MORE_WORDS = {
    "Ms.": ["M IH Z"], "uh-huh": ["AH HH AH"], "mm-hmm": ["AH M HH AH M", "M HH M"], "erm": ["ER M"], "mm": ["AH M"],
    "hmm": ["HH M", "HH AH M"], "Wi-Fi": ["W AY F AY"], "T-shirt": ["T IY SH ER T"], "T-shirts": ["T IY SH ER T S"],
}  # fmt: skip


class Spellings:
    """How words are written where no sentence starts."""

    def __init__(self, texts: Iterable[Iterable[str]], word_list: Iterable[str]) -> None:
        self.uses = Counter[str]()
        self.listed: dict[str, list[str]] = {}
        self._votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for word in word_list:
            self.listed.setdefault(word.lower(), []).append(word)
        for lines in texts:
            uses = Counter(self._usual(word) for line in lines if not line.isupper() for word in _inner_words(line))
            totals = _without_capitals(uses)
            for word, count in uses.items():
                self._votes[word.lower()][word] += count * min(_MOST_VOTES / totals[word.lower()], 1)
            self.uses += uses

    def of(self, word: str) -> list[str]:
        """Return the spellings of a word that is given in lower case, the usual one first."""
        listed = self.listed.get(word, [])
        if word.endswith("'s"):
            return [f"{stem}'s" for stem in self.of(word[:-2])[:1]]
        votes = Counter(self._votes.get(word, {}))
        for spelling in listed:
            votes[spelling] += _LIST_VOTES if spelling == word else 1
        if not votes:
            return [word.capitalize()]  # what no text or list has is nearly always a name
        (usual, _), *others = votes.most_common()
        least = _SECOND_SHARE * votes.total()
        proper = {*listed, word.capitalize()} if word in listed else set(listed)  # chat has "youtube" and "Usa"
        common = [other for other, count in others if count >= least and other in proper]
        return [usual, *(other for other in common if other == word or self.uses[other] >= _SECOND_USES)]

    def _usual(self, word: str) -> str:
        """Texts about Japan write surnames in capitals."""
        if not word.isupper() or len(word) < _LEAST_SURNAME_LETTERS:
            return word
        listed = self.listed.get(word.lower(), [])
        is_name = word.capitalize() in listed or romaji.pronounce(word.lower())
        return word.capitalize() if is_name and word not in listed else word


def build_lexicon(
    dictionary: Sequence[Entry], spellings: Spellings, frequencies: Mapping[str, float], needed: Collection[str]
) -> list[Entry]:
    """Every word that is `needed` gets a pronunciation."""
    known: dict[str, list[Phones]] = {}
    for term, phones in dictionary:
        known.setdefault(term.text, []).append(phones)
    more = {word.lower(): [tuple(way.split()) for way in ways] for word, ways in _MORE_WORDS.items()}
    known |= more
    always = {word.lower(): word for word in (*_ALWAYS, *_MORE_WORDS)}

    entries = []
    for word in sorted({*known, *always, *needed, *_common_words(spellings, frequencies)}):
        written = spellings.of(word) if word not in always or word in _ALSO_WORDS else []
        written += [always[word]] if word in always else []
        written = list(dict.fromkeys(_ENGLISH.term_of(spelling).text for spelling in written))
        is_fragment = len(word) == 2 and written[0].islower() and word not in spellings.listed.get(word, ())
        if word in always or word in needed or (_is_said_as_written(word) and not is_fragment):
            for spelling in written:
                ways = known.get(word) or _ENGLISH.guess(spelling, lambda part: known.get(part.lower(), []))
                entries += [Entry(Term(spelling), phones) for phones in _fitting(ways, spelling, written)]
    return list(dict.fromkeys(entries))


def _without_capitals(uses: Mapping[str, int]) -> Counter[str]:
    totals = Counter[str]()
    for word, count in uses.items():
        totals[word.lower()] += count
    return totals


def _common_words(spellings: Spellings, frequencies: Mapping[str, float]) -> Iterator[str]:
    used = _without_capitals(spellings.uses)
    for word in spellings.listed:
        if word in used or frequencies.get(word, 0) >= _LEAST_LISTED_FREQUENCY:
            yield word
    for word, count in spellings.uses.items():
        is_name = not word.islower() and count >= _LEAST_NAME_USES and 2 * count > used[word.lower()]
        if is_name and frequencies.get(word.lower(), 0) >= _LEAST_NAME_FREQUENCY:
            yield word.lower()
    for word, frequency in frequencies.items():
        if frequency >= _LEAST_JAPANESE_FREQUENCY and len(word) >= _LEAST_JAPANESE_LETTERS and romaji.pronounce(word):
            yield word


def _fitting(ways: list[Phones], spelling: str, spellings: Sequence[str]) -> list[Phones]:
    """Of "US" and "us", only the first is said as letters."""
    letters = spelled(spelling)
    if spelling.isupper() and len(spelling) <= 3 and (letters in ways or len(spellings) > 1):
        return [letters]
    if len(spelling) > 1 and not spelling.isupper():
        return [phones for phones in ways if phones != letters] or ways
    return ways


def _is_said_as_written(word: str) -> bool:
    """Abbreviations and hyphenated words are read as other words."""
    said = [entry.term.text.lower() for form in (word, word.capitalize()) for entry in _ENGLISH.read(form)]
    return said == [word, word] and word.isascii()


def _inner_words(line: str) -> Iterator[str]:
    for before, word in pairwise(_ENGLISH.split_words(line)):
        if before[0].isalnum():
            yield word.replace("’", "'")
