"""What OpenAI's clients mean by a model, a language and keywords, in an upload or on a socket."""

from hmnet.errors import InputError
from hmnet.model.model import Model

_THEIR_MODELS = ("whisper-", "gpt-")
_LANGUAGE_NAMES = {"ja": "japanese", "en": "english"}


def model_name(name: str | None) -> str | None:
    """OpenAI's own names mean the default model."""
    return None if name and name.startswith(_THEIR_MODELS) else name


def language_name(code: str) -> str:
    return _LANGUAGE_NAMES.get(code, code)


def check_language(model: Model, wanted: str | None) -> None:
    language = model.card.language
    if wanted and language not in ("und", wanted.lower().split("-")[0]):
        raise InputError(f"{model.card.name} recognises {language!r}, not {wanted[:20]!r}")


def added_words(keywords: list[str]) -> str:
    return "".join(map(_table_row, keywords))


def _table_row(keyword: str) -> str:
    """Quote a keyword as a table's cell, so that its commas and spaces stay part of it."""
    cell = " ".join(keyword.split()).replace('"', '""')
    return f'"{cell}"\t\n'
