"""Recipes: TOML files that say how a model is made. Paths in them start from the corpora folder."""

import re
import tomllib
from functools import reduce
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, SerializeAsAny, ValidationError, ValidationInfo, field_validator, model_validator

from hmnet._util.textfile import read_text
from hmnet.errors import InputError, explain
from hmnet.model.card import Credit, Strict
from hmnet.model.store import NAME_PATTERN
from hmnet.options import Unit, Voice
from hmnet.search.settings import SearchSettings
from hmnet.text import writing_code
from hmnet_training.gaussian.settings import GaussianSettings
from hmnet_training.lm.settings import PhoneLoop, Words
from hmnet_training.neural.settings import NetworkSettings
from hmnet_training.registry import SCORERS


class Selection(Strict):
    """A part of a corpus."""

    gender: Literal["male", "female"] | None = None
    speakers: int | None = Field(None, ge=1)
    every: int = Field(1, ge=1)  # take one recording in this many
    telephone: bool = False  # pass the speech through a telephone line


class Speech(Strict):
    """The recordings to train, tune and test on."""

    train: tuple[Path, ...] = Field(min_length=1)
    only: Selection = Selection()  # of `train`
    lexicon: Path | None = None  # more words, for aligning the speech; they do not join the vocabulary
    dev: Path | None = None  # without it, some speakers are held out
    test: Path | None = None


class Measure(Strict):
    """A column of an experiment's table."""

    speech: Path
    only: Selection = Selection()
    unit: Unit = "words"
    voice: Voice = "auto"
    figure: Literal["error_percent", "accuracy_percent", "lattice_accuracy_percent"] = "error_percent"


class Recipe(Strict):
    """Everything that decides a model."""

    name: str = Field(pattern=f"^{NAME_PATTERN}$")
    description: str = ""
    language: str = Field(pattern="^[a-z]+$")
    written_form: bool = False  # as in the model's card
    sources: tuple[Credit, ...] = ()
    init: str = ""  # a published model, which gives the first labels; a network also gives its weights and vocabulary
    tuned: bool = True  # otherwise the search settings stay as given, and nothing is measured
    share_vocabulary: bool = False  # keep one copy for all the models in a folder
    cpu_cost: float = Field(0.01, gt=0)
    lateness: float = Field(0, ge=-0.1, le=0.1)  # as in the model's card; the bias from benchmarks/alignment.py
    speech: Speech
    words: Words = Words()
    phones: PhoneLoop = PhoneLoop()
    gaussian: GaussianSettings = GaussianSettings()  # the model, or what aligns the speech for another kind
    network: NetworkSettings | None = None
    fuzzy_vq: SerializeAsAny[Strict] | None = None  # these two are checked by the families that register them
    hybrid: SerializeAsAny[Strict] | None = None
    search: dict[Unit, SearchSettings] = Field({})  # where tuning starts; it keeps the beams
    variants: dict[str, dict[str, Any]] = Field({})  # changes to the recipe, for `hmnet experiment`
    measures: dict[str, Measure | Literal[False]] = Field({})  # a variant leaves a cell empty with `false`

    @field_validator("language", mode="before")
    @classmethod
    def _as_code(cls, value: object) -> str:
        """JA, ja-JP and jpn are all ja."""
        code = re.split("[-_]", str(value).lower())[0]
        return "ja" if code in ("jp", "jpn", "japanese") else code

    @field_validator("fuzzy_vq", "hybrid", mode="before")
    @classmethod
    def _as_registered_settings(cls, table: object, info: ValidationInfo) -> Strict | None:
        if table is None:
            return None
        return SCORERS.find(str(info.field_name)).settings.model_validate(table)

    @model_validator(mode="after")
    def _has_one_scorer(self) -> Self:
        if len(self._scorer_tables()) > 1:
            raise ValueError("give only one of network, fuzzy_vq and hybrid")
        return self

    def _scorer_tables(self) -> list[str]:
        return [name for name in ("network", "fuzzy_vq", "hybrid") if getattr(self, name)]

    @property
    def writing_code(self) -> str:
        return writing_code(self.language, self.written_form)

    @property
    def scorer_table(self) -> str:
        """The name of the table that describes the model's scorer."""
        return next(iter(self._scorer_tables()), "gaussian")

    @classmethod
    def read(cls, path: Path, *changes: dict[str, Any], **replaced: object) -> Self:
        """Read a recipe. Each of `changes` is merged into its tables; the others replace whole entries."""
        entries = _entries(path, ())
        entries |= {key: value for key, value in replaced.items() if value is not None}
        try:
            return cls.model_validate(reduce(_merged, changes, entries), context=path.parent)
        except ValidationError as error:
            raise InputError(f"{path.name}: {explain(error)}") from None


def _entries(path: Path, built_on_it: tuple[Path, ...]) -> dict[str, Any]:
    """A recipe keeps the top-level entries of its `base` that it does not set, and then merges in its `changes`.

    Of a list of bases, a later one's entries replace an earlier one's.
    """
    try:
        entries = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    if path.resolve() in built_on_it:
        raise InputError(f"{path} is its own base")
    base = entries.pop("base", None)
    changes = entries.pop("changes", {})
    sources = entries.pop("sources", [])
    if not isinstance(changes, dict) or not isinstance(sources, list):
        raise InputError(f"{path}: `changes` must be a table, and `sources` a list")
    inherited: dict[str, Any] = {}
    inherited_sources = []
    for name in base if isinstance(base, list) else filter(None, [base]):
        base_entries = _entries(path.parent / str(name), (*built_on_it, path.resolve()))
        inherited |= base_entries
        inherited_sources += base_entries["sources"]
    entries["sources"] = [*inherited_sources, *sources]
    return _merged(inherited | entries, changes)


def _merged(entries: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(entries)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(entries.get(key), dict):
            merged[key] = _merged(entries[key], value)
        else:
            merged[key] = value
    return merged
