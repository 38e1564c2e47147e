"""`model.json`: what a model is, how to search with it, and where it came from."""

import hashlib
from abc import abstractmethod
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, SerializeAsAny, field_validator, model_validator

from hmnet._util.arrays import Arrays
from hmnet._util.registry import Registry
from hmnet.acoustic.neural.languages import SharedOutputs
from hmnet.acoustic.neural.shape import NetworkShape
from hmnet.acoustic.scorer import Scorer
from hmnet.frontend.mean import MeanSettings
from hmnet.frontend.spectra import FeatureConfig
from hmnet.model.store import NAME_PATTERN
from hmnet.options import Unit
from hmnet.search.settings import SearchSettings
from hmnet.text import writing_code

MAX_PHONES = 128
VoiceName = Literal["pooled", "male", "female"]
Part = Literal["acoustic", "network", "words", "phones"]
Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Repository = Annotated[str, Field(pattern=r"^\w[\w.-]*/\w[\w.-]*$")]  # on Hugging Face


class Strict(BaseModel):
    """Immutable settings that refuse unknown keys, infinity and NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ScorerCard(Strict):
    """What the card says of the scorer. Each kind adds its own fields."""

    kind: str


class Gaussians(ScorerCard):
    """Gaussian mixtures, whose sizes are all in their arrays."""

    kind: Literal["gaussian"] = "gaussian"


class Pretrained(Strict):
    """An encoder on Hugging Face whose matrices the model needs but does not hold."""

    repository: Repository
    fingerprint: Checksum


class Network(ScorerCard):
    """A streaming network."""

    kind: Literal["network"] = "network"
    shape: NetworkShape
    pretrained: Pretrained | None = None
    # If several languages share the network, the number of states of each. Its weights then have a file to themselves.
    languages: dict[str, PositiveInt] = {}

    @property
    def outputs(self) -> SharedOutputs | None:
        return SharedOutputs(self.languages) if self.languages else None


class RegisteredScorer(ScorerCard):
    """A kind of scorer that the engine knows only by its name."""

    @abstractmethod
    def load(self, arrays: Arrays, voice_count: int, state_count: int, dimension: int) -> Scorer:
        """Raise ValueError for arrays that do not fit these sizes."""


_BUILT_IN_SCORERS: dict[str, type[ScorerCard]] = {"gaussian": Gaussians, "network": Network}
_REGISTERED_SCORERS: Registry[type[RegisteredScorer]] = Registry("hmnet.classic:SCORERS")


class LatticeRescoring(Strict):
    """The stage that searches the lattice again, if the unit's settings have a `second_weight`."""

    kind: Literal["lattice-rescoring"] = "lattice-rescoring"


class WrittenForm(Strict):
    """The stage that writes numerals and punctuation."""

    kind: Literal["written-form"] = "written-form"


class AttentionDecoding(Strict):
    """The stage in which a Whisper hears each segment again. Costs are in the first pass's nats."""

    kind: Literal["attention"] = "attention"
    repository: Repository
    checksum: Checksum  # of its model.safetensors
    # Where the passes differ, the first one's words cost `first_pass_cost`, and these weights for each nat by which the
    # decoder and the n-gram prefer the second's. The sum is kept within `max_cost`, so the sound can always overrule.
    first_pass_cost: float = Field(0, ge=-20, le=20)
    decoder_weight: float = Field(1, ge=0, le=10)
    ngram_weight: float = Field(1, ge=0, le=10)
    max_cost: float = Field(60, gt=0, le=200)
    # Logistic weights for the features of a word, in `pipeline.stages.attention.confidence`.
    confidence: tuple[float, float, float, float, float, float] = (1.5, 0, 0, 0.7, 0, 0.25)
    cpu_cost: float = Field(0.1, gt=0)  # as the card's, which counts the first pass alone


StageCard = Annotated[LatticeRescoring | AttentionDecoding | WrittenForm, Field(discriminator="kind")]


class Decoding(Strict):
    """How one unit, words or phones, is recognised."""

    search: SearchSettings = SearchSettings()
    # Logistic weights for the features of `search.confidence`; by default the lattice posterior alone.
    confidence: tuple[float, float, float, float, float] = (0, 1, 0, 0, 0)


class Credit(Strict):
    """Data or weights that a model was made from."""

    name: str
    licence: str


class Card(Strict):
    """The whole of `model.json`. An alias is a field's key in the saved file."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format_version: Literal[1] = 1
    name: str = Field(pattern=f"^{NAME_PATTERN}$")
    description: str = ""
    language: str
    written_form: bool = False  # for English: its lexicon is made for capitals, digits and marks
    phones: tuple[str, ...] = Field(min_length=2, max_length=MAX_PHONES)  # the pause first
    rules: str | None = None  # letter-to-sound, for words that the lexicon lacks
    analysis: FeatureConfig
    mean: MeanSettings | None = None
    scorer: SerializeAsAny[ScorerCard]
    voices: tuple[VoiceName, ...] = Field(("pooled",), min_length=1, max_length=3)
    units: dict[Unit, Decoding] = Field(min_length=1)
    # Seconds by which the model's boundaries follow the true ones. It is taken off all times.
    boundary_delay: float = Field(0, ge=-0.1, le=0.1, alias="lateness")
    # The acoustic cost per phone above which speech does not match a text.
    rejection_threshold: float = Field(1, gt=0, alias="misfit_limit")
    # What each finished segment goes through, in order.
    stages: tuple[StageCard, ...] = (LatticeRescoring(), WrittenForm())
    # The most that a second of pause costs under a grammar. Were a cough dearer, sentences that begin like it would
    # crowd the right one out of the beam.
    noise_cost: float = Field(50, gt=0)
    cpu_cost: float = Field(0.01, gt=0)  # CPU seconds per second of audio, roughly; servers admit streams by it
    files: dict[Part, Checksum] = {}
    sources: tuple[Credit, ...] = ()
    accuracy: dict[str, float] = {}
    other_languages: tuple["Card", ...] = ()  # models that share this one's network

    @field_validator("scorer", mode="before")
    @classmethod
    def _by_kind(cls, scorer: object) -> object:
        if not isinstance(scorer, dict):
            return scorer
        kind = str(scorer.get("kind"))
        card_type = _BUILT_IN_SCORERS.get(kind) or _REGISTERED_SCORERS.get(kind)
        if card_type is None:
            raise ValueError(f"its kind must be one of {', '.join([*_BUILT_IN_SCORERS, *_REGISTERED_SCORERS])}")
        return card_type.model_validate(scorer)

    @field_validator("stages")
    @classmethod
    def _in_order(cls, stages: tuple[StageCard, ...]) -> tuple[StageCard, ...]:
        kinds = [stage.kind for stage in stages]
        if "attention" in kinds:
            place = kinds.index("attention")
            if "written-form" in kinds[:place] or {"attention", "lattice-rescoring"} & set(kinds[place + 1 :]):
                raise ValueError("attention may come once, after lattice-rescoring and before written-form")
        return stages

    @model_validator(mode="after")
    def _shares_its_network(self) -> Self:
        for other in self.other_languages:
            if not self.shared_outputs or other.files.get("network") != self.files.get("network"):
                raise ValueError(f"{other.name} does not share the network")
        if len(set(self.languages)) < len(self.languages):
            raise ValueError("a language comes twice")
        return self

    @property
    def languages(self) -> list[str]:
        return [self.language, *(other.language for other in self.other_languages)]

    @property
    def writing_code(self) -> str:
        return writing_code(self.language, self.written_form)

    @property
    def attention(self) -> AttentionDecoding | None:
        return next((stage for stage in self.stages if isinstance(stage, AttentionDecoding)), None)

    @property
    def shared_outputs(self) -> SharedOutputs | None:
        return self.scorer.outputs if isinstance(self.scorer, Network) else None

    @property
    def scorer_part(self) -> Part:
        return "network" if self.shared_outputs else "acoustic"

    @property
    def version(self) -> str:
        """A hash of what the card states, so that a default added by a later release does not change it."""
        stated = self.model_dump_json(exclude={"name"}, exclude_unset=True)
        return hashlib.sha256(stated.encode()).hexdigest()[:6]
