"""What OpenAI's clients mean by a model, a language and keywords, in an upload or on a socket."""

import asyncio
import re
from collections.abc import Iterable

from hmnet.errors import InputError
from hmnet.lm.added_words import read_added_words
from hmnet.model.model import Model
from hmnet.pipeline.customising import reader_for
from hmnet_server.service import Service

_THEIR_MODELS = ("whisper", "gpt-")
_LANGUAGE_NAMES = {"ja": "japanese", "en": "english"}
_LANGUAGE_CODES = {name: code for code, name in _LANGUAGE_NAMES.items()} | {"jpn": "ja", "日本語": "ja", "eng": "en"}
_AUTOMATIC = "auto"
_UNDETERMINED = "und"


def model_name(service: Service, name: str | None) -> str:
    """OpenAI's names mean the default model, unless one of ours is so named."""
    if not name or (name.startswith(_THEIR_MODELS) and name not in service.registry.store.folders()):
        return service.settings.default_model
    return name


def language_name(code: str) -> str:
    return _LANGUAGE_NAMES.get(code, code)


def chosen_language(model: Model, hints: Iterable[str]) -> str:
    """Return the code of the one language that is asked for, or `auto`. The model must know one of those named."""
    codes = {_language_code(hint) for hint in hints if hint.strip()}
    if not codes or _AUTOMATIC in codes or model.card.language == _UNDETERMINED:
        return _AUTOMATIC
    if model.card.language not in codes:
        wanted = ", ".join(sorted(codes))
        raise InputError(f"{model.card.name} recognises {model.card.language!r}, not {wanted[:40]!r}")
    return model.card.language


def _language_code(hint: str) -> str:
    """Clients send `ja`, `ja-JP`, `ja_JP` or `Japanese`."""
    language = re.split(r"[-_]", hint.strip().lower())[0]
    return _LANGUAGE_CODES.get(language, language)


async def added_words(service: Service, model: Model, keywords: list[str]) -> str | None:
    """Keywords are only hints, so those that the model cannot pronounce are left out."""
    if not keywords:
        return None
    return await asyncio.get_running_loop().run_in_executor(service.workers.setup, _readable_rows, model, keywords)


def _readable_rows(model: Model, keywords: list[str]) -> str:
    reader = reader_for(model)
    rows = []
    for row in map(_table_row, keywords):
        try:
            read_added_words(row, reader, model.writing)
        except InputError:
            continue
        rows.append(row)
    return "".join(rows)


def _table_row(keyword: str) -> str:
    """Quote a keyword as a table's cell, so that its commas and spaces stay part of it."""
    cell = " ".join(keyword.split()).replace('"', '""')
    return f'"{cell}"\t\n'
