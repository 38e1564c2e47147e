"""`model.json`: what a model is, how to search with it, and where it came from."""

import hashlib
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from hmnet.acoustic.network_shape import NetworkShape
from hmnet.frontend.mean import MeanSettings
from hmnet.frontend.spectra import Analysis
from hmnet.model.store import NAME_PATTERN
from hmnet.options import Unit
from hmnet.search.settings import SearchSettings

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


class Decoding(Strict):
    """How one unit, words or phones, is recognised."""

    search: SearchSettings = SearchSettings()
    # Logistic weights for the features of `search.confidence`; by default the lattice posterior alone.
    confidence: tuple[float, float, float, float, float] = (0, 1, 0, 0, 0)


class Source(Strict):
    name: str
    licence: str


class Card(Strict):
    format_version: Literal[1] = 1
    name: str = Field(pattern=f"^{NAME_PATTERN}$")
    description: str = ""
    language: str
    phones: tuple[str, ...] = Field(min_length=2, max_length=128)  # the pause first
    analysis: Analysis
    mean: MeanSettings | None = None
    scorer: Gaussians | Network = Field(discriminator="kind")
    voices: tuple[Literal["pooled", "male", "female"], ...] = Field(("pooled",), min_length=1, max_length=3)
    units: dict[Unit, Decoding] = Field(min_length=1)
    lateness: float = Field(
        0, ge=-0.1, le=0.1
    )  # seconds by which its boundaries follow the true ones; taken off all times
    misfit_limit: float = Field(1, gt=0)  # above this `search.confidence.misfit`, speech does not match a text
    # The most that a second of pause costs under a grammar. Were a cough dearer, sentences that begin like it would
    # crowd the right one out of the beam.
    noise_cost: float = Field(50, gt=0)
    cpu_cost: float = Field(0.01, gt=0)  # CPU seconds per second of audio, roughly; servers admit streams by it
    files: dict[Part, Checksum] = {}
    sources: tuple[Source, ...] = ()
    accuracy: dict[str, float] = {}

    @property
    def version(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"name"}).encode()).hexdigest()[:6]
