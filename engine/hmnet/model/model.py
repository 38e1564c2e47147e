"""A model in memory."""

import threading
import weakref
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeVar, cast

from hmnet.acoustic.scorer import Scorer
from hmnet.acoustic.topology import HMnet
from hmnet.errors import InputError
from hmnet.frontend.features import FrontEnd
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.model.card import AttentionDecoding, Card, Decoding
from hmnet.options import Options, Unit, Voice
from hmnet.search.graph import Graph, build_graph
from hmnet.text import Writing, writing_for

if TYPE_CHECKING:
    from hmnet.whisper.model import Whisper

Value = TypeVar("Value")
_CACHE_SIZE = 20  # grammars, word lists, profiles and graphs, together
_LOADING = threading.Lock()  # not in the model, which training sends to other processes


@dataclass(frozen=True)
class Model:
    """A loaded model. It never changes, so any number of requests can share it."""

    card: Card
    front_end: FrontEnd
    hmnet: HMnet
    scorer: Scorer
    decoding_networks: Mapping[Unit, DecodingNetwork]
    whisper: "Whisper | None" = None  # for the card's attention stage; a model in training has none
    load_other_language: Callable[[Card], "Model"] | None = None  # for each of the card's `other_languages`
    _other_languages: dict[str, "Model"] = field(default_factory=dict, init=False)

    @property
    def writing(self) -> Writing:
        return writing_for(self.card.writing_code)

    @property
    def state_columns(self) -> slice:
        """Those of the scorer's outputs that belong to this model's HMnet."""
        shared = self.card.shared_outputs
        return shared.columns(self.card.language) if shared else slice(None)

    def in_language(self, language: str) -> "Model":
        """Return the model for one of the card's languages. Another than the first is loaded when it is first used."""
        if language == self.card.language:
            return self
        assert self.load_other_language
        with _LOADING:
            if language not in self._other_languages:
                card = next(other for other in self.card.other_languages if other.language == language)
                self._other_languages[language] = self.load_other_language(card)
        return self._other_languages[language]

    @property
    def frame_samples(self) -> int:
        """Samples, at the model's rate, from one frame of the search to the next."""
        return self.card.analysis.shift * self.scorer.stride

    @property
    def frame_rate(self) -> float:
        return self.card.analysis.sample_rate / self.frame_samples

    def remembered(self, make: Callable[..., Value], *inputs: Hashable) -> Value:
        """Return make(self, *inputs). The last few results are kept, and go when the model does."""
        return cast("Value", self._recent(make, *inputs))

    @cached_property
    def _recent(self) -> Callable[..., object]:
        model = weakref.proxy(self)
        return lru_cache(_CACHE_SIZE)(lambda make, *inputs: make(model, *inputs))

    def graph(self, lm_weight: float) -> Graph:
        return self.remembered(Model._graph, lm_weight)

    def _graph(self, lm_weight: float) -> Graph:
        return build_graph(self.hmnet, len(self.card.voices), 1 / lm_weight)

    def decoding(self, unit: Unit) -> Decoding:
        if unit not in self.card.units:
            raise InputError(f"the model {self.card.name} cannot recognise {unit}")
        return self.card.units[unit]

    def second_pass(self, options: Options) -> AttentionDecoding | None:
        """Return the card's attention stage, unless these options use the first pass alone."""
        wants_text = options.unit == "words" and options.grammar is None
        has_time = options.effort in ("careful", "normal")
        return self.card.attention if self.whisper and wants_text and has_time else None

    def voice_sets(self, voice: Voice) -> list[int]:
        chosen = [number for number, name in enumerate(self.card.voices) if voice in ("auto", name)]
        if not chosen:
            raise InputError(f"the model {self.card.name} has no {voice} voice set, only {', '.join(self.card.voices)}")
        return chosen
