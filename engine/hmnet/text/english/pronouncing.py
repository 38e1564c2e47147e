"""English phones, and guesses at the pronunciation of words that a lexicon lacks."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

from hmnet.text.english import romaji
from hmnet.text.letter_to_sound import Rules
from hmnet.text.terms import Phones

RULES_FILE = "letter-to-sound.txt"

# CMUdict's phones, without stress.
VOWELS = {
    "AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "aʊ", "AY": "aɪ", "EH": "ɛ", "ER": "ɝ", "EY": "eɪ", "IH": "ɪ",
    "IY": "i", "OW": "oʊ", "OY": "ɔɪ", "UH": "ʊ", "UW": "u",
}  # fmt: skip
IPA = VOWELS | {consonant: consonant.lower() for consonant in "BDFKLMNPSTVWZ"} | {
    "CH": "tʃ", "DH": "ð", "G": "ɡ", "HH": "h", "JH": "dʒ", "NG": "ŋ", "R": "ɹ", "SH": "ʃ", "TH": "θ", "Y": "j",
    "ZH": "ʒ",
}  # fmt: skip
LETTER_NAMES = {
    "A": "EY", "B": "B IY", "C": "S IY", "D": "D IY", "E": "IY", "F": "EH F", "G": "JH IY", "H": "EY CH", "I": "AY",
    "J": "JH EY", "K": "K EY", "L": "EH L", "M": "EH M", "N": "EH N", "O": "OW", "P": "P IY", "Q": "K Y UW",
    "R": "AA R", "S": "EH S", "T": "T IY", "U": "Y UW", "V": "V IY", "W": "D AH B AH L Y UW", "X": "EH K S",
    "Y": "W AY", "Z": "Z IY",
}  # fmt: skip

_SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
_VOICELESS = ("P", "T", "K", "F", "TH", "S", "SH", "CH")
_SUFFIXES = {
    "'s": "Z", "s": "Z", "es": "Z", "ed": "D", "'d": "D", "'ll": "AH L", "ing": "IH NG", "ly": "L IY", "er": "ER",
    "ers": "ER Z", "est": "AH S T", "eth": "AH TH", "ness": "N AH S", "less": "L AH S", "ful": "F AH L",
    "ment": "M AH N T", "able": "AH B AH L", "ish": "IH SH", "ism": "IH Z AH M", "ist": "IH S T",
}  # fmt: skip
_PREFIXES = {"un": "AH N", "re": "R IY", "dis": "D IH S", "mis": "M IH S", "non": "N AA N", "pre": "P R IY"}
_AMERICAN_SPELLINGS = [("our", "or"), ("is(?=e|ing|ation)", "iz"), ("tre(?=s?$)", "ter"), ("ll(?=ed|ing|er)", "l")]
_LEAST_STEM = 4  # letters
_LONGEST_ACRONYM = 4  # a longer one with vowels is usually said as a word
_LONGEST_WORD = 60  # letters
_HUMPS = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z']+")

Known = Callable[[str], list[Phones]]


def phones_in(reading: str) -> Phones:
    """Return a reading's phones if it is written in CMUdict's, with or without stress, and otherwise nothing."""
    phones = tuple(re.sub(r"(?<=[A-Z])[012]\b", "", reading.upper()).split())
    return phones if IPA.keys() >= set(phones) and VOWELS.keys() & set(phones) else ()


def spelled(letters: str) -> Phones:
    return tuple(phone for letter in letters.upper() for phone in LETTER_NAMES.get(letter, "").split())


def guess(word: str, known: Known) -> list[Phones]:
    """Say a word as its known parts, as letters, as Japanese, or by rule. A word in another script gives nothing."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    if not re.fullmatch(f"[A-Za-z][A-Za-z']{{0,{_LONGEST_WORD}}}", plain):
        return []
    if found := known(plain):
        return found
    if (plural := re.fullmatch("([A-Z]{2,})'?s", plain)) or plain.endswith("'s"):
        return [_with_suffix(stem, "Z") for stem in guess(plural[1] if plural else plain[:-2], known)]
    if len(parts := _HUMPS.findall(plain)) > 1:  # PyTorch
        return [tuple(phone for part in parts for phones in guess(part, known)[:1] for phone in phones)]
    lower = plain.lower()
    if not re.search("[aeiouy]", lower):
        return [spelled(plain)]
    ways = _from_known_parts(lower, known) or _rules().pronounce(lower.replace("'", ""))
    if (japanese := romaji.pronounce(lower)) and japanese not in ways:
        ways = [japanese, *ways] if plain.istitle() else [*ways, japanese]
    if plain.isupper() or not ways:
        ways.insert(0 if len(plain) <= _LONGEST_ACRONYM else len(ways), spelled(plain))
    return ways


def _from_known_parts(word: str, known: Known) -> list[Phones]:
    for british, american in _AMERICAN_SPELLINGS:
        if found := known(re.sub(f"(?<=..){british}", american, word)):
            return found
    for suffix, sound in _SUFFIXES.items():
        for stem in _stems(word.removesuffix(suffix), suffix) if word.endswith(suffix) else ():
            if len(stem) >= _LEAST_STEM and (found := known(stem)):
                return [_with_suffix(phones, sound) for phones in found]
    for prefix, sound in _PREFIXES.items():
        stem = word.removeprefix(prefix)
        if len(stem) >= _LEAST_STEM and (found := known(stem)):
            return [(*sound.split(), *phones) for phones in found]
    for cut in range(_LEAST_STEM, len(word) - _LEAST_STEM + 1):
        if (first := known(word[:cut])) and (second := known(word[cut:])):
            return [first[0] + second[0]]
    return []


def _stems(base: str, suffix: str) -> list[str]:
    """Undo what a suffix does to spelling: hoping, hopping, happily."""
    stems = [base]
    if suffix[0] in "aei'":
        is_doubled = base[-2:-1] == base[-1:]
        stems = [base, base[:-1]] if is_doubled else [base + "e", base]
    return [base[:-1] + "y", *stems] if base.endswith("i") else stems


def _with_suffix(stem: Phones, sound: str) -> Phones:
    last = stem[-1]
    if sound == "Z":
        sound = "IH Z" if last in _SIBILANTS else "S" if last in _VOICELESS else "Z"
    elif sound == "D":
        sound = "IH D" if last in ("T", "D") else "T" if last in _VOICELESS else "D"
    return (*stem, *sound.removeprefix(f"{last} ").split())


@cache
def _rules() -> Rules:
    return Rules(Path(__file__).with_name(RULES_FILE).read_text())
