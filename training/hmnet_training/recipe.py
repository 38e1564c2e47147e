"""Recipes: TOML files that say how a model is made. Paths in them start from the corpora folder."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from hmnet.errors import InputError, explain
from hmnet.model.card import Source, Strict
from hmnet.model.store import NAME_PATTERN
from hmnet.options import Unit
from hmnet.search.settings import SearchSettings
from hmnet.textfile import read_text
from hmnet_training.gaussian.settings import GaussianSettings
from hmnet_training.neural.settings import NetworkSettings


class Speech(Strict):
    train: tuple[Path, ...] = Field(min_length=1)
    dev: Path | None = None  # without it, some speakers are held out
    test: Path | None = None


class Words(Strict):
    lexicon: Path | None = None
    arpa: Path | None = None  # used as it is, instead of estimating
    texts: tuple[Path, ...] = ()
    least_frequency: float | None = Field(None, gt=0)  # also take the words of `wordfreq` that are this frequent
    kind: Literal["kneser-ney", "class"] = "kneser-ney"
    order: int = Field(3, ge=1, le=8)
    size: int = Field(1_000_000, ge=0)  # n-grams besides the unigrams


class PhoneLoop(Strict):
    order: int = Field(2, ge=1, le=8)
    size: int = Field(50_000, ge=0)


class Recipe(Strict):
    name: str = Field(pattern=f"^{NAME_PATTERN}$")
    description: str = ""
    language: str
    sources: tuple[Source, ...] = ()
    share_vocabulary: bool = False  # keep one copy for all the models in a folder
    cpu_cost: float = Field(0.01, gt=0)
    lateness: float = Field(0, ge=-0.1, le=0.1)  # as in the model's card; the bias from benchmarks/alignment.py
    speech: Speech
    words: Words = Words()
    phones: PhoneLoop = PhoneLoop()
    gaussian: GaussianSettings = GaussianSettings()  # the model, or what aligns the speech for a network
    network: NetworkSettings | None = None
    search: dict[Unit, SearchSettings] = Field({})  # where tuning starts; it keeps the beams

    @classmethod
    def read(cls, path: Path, **changes: object) -> Self:
        """Read a recipe. It keeps the top-level entries of its `base` that it does not set, and adds to its sources."""
        try:
            return cls.model_validate(_entries(path, ()) | {key: value for key, value in changes.items() if value})
        except ValidationError as error:
            raise InputError(f"{path.name}: {explain(error)}") from None


def _entries(path: Path, built_on_it: tuple[Path, ...]) -> dict[str, Any]:
    try:
        entries = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    if path.resolve() in built_on_it:
        raise InputError(f"{path} is its own base")
    base = entries.pop("base", None)
    inherited = _entries(path.parent / str(base), (*built_on_it, path.resolve())) if base else {}
    return inherited | entries | {"sources": [*inherited.get("sources", ()), *entries.get("sources", ())]}
