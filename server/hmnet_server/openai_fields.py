"""What OpenAI's clients mean by a model, a language and keywords, in an upload or on a socket."""

import asyncio
import re
from collections.abc import Iterable
from functools import partial

from hmnet.errors import InputError
from hmnet.model.model import Model
from hmnet.pipeline.request import lines_that_no_language_reads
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
    known = [language for language in model.card.languages if language in codes]
    if not known:
        wanted = ", ".join(sorted(codes))
        offered = " and ".join(map(repr, model.card.languages))
        raise InputError(f"{model.card.name} recognises {offered}, not {wanted[:40]!r}")
    return known[0] if len(known) == 1 else _AUTOMATIC


def _language_code(hint: str) -> str:
    """Clients send `ja`, `ja-JP`, `ja_JP` or `Japanese`."""
    language = re.split(r"[-_]", hint.strip().lower())[0]
    return _LANGUAGE_CODES.get(language, language)


async def added_words(service: Service, model: Model, language: str, keywords: list[str]) -> str | None:
    """Keywords are only hints, so those that the model cannot pronounce are left out."""
    if not keywords:
        return None
    languages = [language] if language in model.card.languages else model.card.languages
    readable_rows = partial(_readable_rows, model, languages, keywords)
    return await asyncio.get_running_loop().run_in_executor(service.workers.setup, readable_rows)


def _readable_rows(model: Model, languages: list[str], keywords: list[str]) -> str:
    rows = [_table_row(keyword) for keyword in keywords]
    unreadable = lines_that_no_language_reads(model, languages, "".join(rows))
    return "".join(row for line, row in enumerate(rows, 1) if line not in unreadable)


def _table_row(keyword: str) -> str:
    """Quote a keyword as a table's cell, so that its commas and spaces stay part of it."""
    cell = " ".join(keyword.split()).replace('"', '""')
    return f'"{cell}"\t\n'
