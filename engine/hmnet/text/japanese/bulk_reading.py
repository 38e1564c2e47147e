"""Reading millions of lines, for a language model.

Open JTalk splits a sentence into words quickly, and spends most of its time on their sounds and accents. A word's
sound depends on its neighbours at most, so each phrase of such neighbours is worked out once and remembered.
"""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from hmnet.text.japanese import reading
from hmnet.text.terms import Entry

_REMEMBERED = 1_000_000

# These match MeCab's features: a word's text, its parts of speech, its forms and its sounds, with commas between.
_QUANTITY = re.compile(",(数|数接続|助数詞),")
_LENGTHENING = re.compile("^[ー〜～]|^う,助動詞,|,ー[^,]*,[^,]*,[^,]*$")
_HOMOGRAPH = re.compile("[何方他風等々],")  # common, and read by the words around it
_KNOWN_WORD_FIELDS = 10


class _Bonds(NamedTuple):
    """Whether a word has to be read together with the one before it, and with the one after it."""

    before: bool
    after: bool


def read(text: str) -> list[Entry]:
    return reading.read_clauses(text, _read_clause)


def _read_clause(clause: str) -> list[Entry]:
    entries: list[Entry] = []
    phrase: tuple[str, ...] = ()
    is_open = True
    for features in _open_jtalk().run_mecab(clause):
        bonds = _bonds(features)
        if not (is_open or bonds.before):
            entries += _read_phrase(phrase)
            phrase = ()
        phrase += (features,)
        is_open = bonds.after
    return entries + _read_phrase(phrase)


@lru_cache(_REMEMBERED)
def _bonds(features: str) -> _Bonds:
    is_unknown = features.count(",") < _KNOWN_WORD_FIELDS and ",記号," not in features
    if is_unknown or _QUANTITY.search(features) or _HOMOGRAPH.match(features):
        return _Bonds(before=True, after=True)
    return _Bonds(before=bool(_LENGTHENING.search(features)), after=False)


@lru_cache(_REMEMBERED)
def _read_phrase(phrase: tuple[str, ...]) -> list[Entry]:
    import pyopenjtalk

    nodes = _open_jtalk().run_njd_from_mecab(list(phrase))
    if any(map(_HOMOGRAPH.match, phrase)):
        text = "".join(features.partition(",")[0] for features in phrase)
        nodes = pyopenjtalk.apply_postprocessing(text, nodes, jtalk=_open_jtalk())
    return reading.entries_of(nodes)


@cache
def _open_jtalk() -> Any:
    from pyopenjtalk import OPEN_JTALK_DICT_DIR
    from pyopenjtalk.openjtalk import OpenJTalk

    return OpenJTalk(dn_mecab=OPEN_JTALK_DICT_DIR)
