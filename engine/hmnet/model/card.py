"""`model.json`: what a model is, how to search with it, and where it came from."""

import hashlib
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from hmnet.acoustic.neural.shape import NetworkShape
from hmnet.classic.perceptron_shape import Net
from hmnet.frontend.mean import MeanSettings
from hmnet.frontend.spectra import FeatureConfig
from hmnet.model.store import NAME_PATTERN
from hmnet.options import Unit
from hmnet.search.settings import SearchSettings

MAX_PHONES = 128
VoiceName = Literal["pooled", "male", "female"]
Part = Literal["acoustic", "words", "phones"]
Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Gaussians(Strict):
    kind: Literal["gaussian"] = "gaussian"


class Pretrained(Strict):
    """An encoder on Hugging Face whose matrices the model needs but does not hold."""

    repository: str = Field(pattern=r"^[\w.-]+/[\w.-]+$")
    fingerprint: Checksum


class Network(Strict):
    kind: Literal["network"] = "network"
    shape: NetworkShape
    pretrained: Pretrained | None = None


class FuzzyVq(Strict):
    kind: Literal["fuzzy-vq"] = "fuzzy-vq"
    codebooks: int = Field(3, ge=1, le=16)


class Hybrid(Strict):
    kind: Literal["hybrid"] = "hybrid"
    nets: tuple[Net, ...] = Field(min_length=1, max_length=8)
    spread: bool = False


ScorerCard = Gaussians | Network | FuzzyVq | Hybrid


class LatticeRescoring(Strict):
    """The stage that searches the lattice again, if the unit's settings have a `second_weight`."""

    kind: Literal["lattice-rescoring"] = "lattice-rescoring"


class WrittenForm(Strict):
    """The stage that writes numerals and punctuation."""

    kind: Literal["written-form"] = "written-form"


StageCard = Annotated[LatticeRescoring | WrittenForm, Field(discriminator="kind")]


class Decoding(Strict):
    """How one unit, words or phones, is recognised."""

    search: SearchSettings = SearchSettings()
    # Logistic weights for the features of `search.confidence`; by default the lattice posterior alone.
    confidence: tuple[float, float, float, float, float] = (0, 1, 0, 0, 0)


class Credit(Strict):
    name: str
    licence: str


class Card(Strict):
    """An alias is a field's key in the saved file."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format_version: Literal[1] = 1
    name: str = Field(pattern=f"^{NAME_PATTERN}$")
    description: str = ""
    language: str
    phones: tuple[str, ...] = Field(min_length=2, max_length=MAX_PHONES)  # the pause first
    rules: str | None = None  # letter-to-sound, for words that the lexicon lacks
    analysis: FeatureConfig
    mean: MeanSettings | None = None
    scorer: ScorerCard = Field(discriminator="kind")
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

    @property
    def version(self) -> str:
        """A hash of what the card states, so that a default added by a later release does not change it."""
        stated = self.model_dump_json(exclude={"name"}, exclude_unset=True)
        return hashlib.sha256(stated.encode()).hexdigest()[:6]
