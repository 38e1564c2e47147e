"""What each softmax of a network is trained to give at each frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hmnet._util.arrays import Floats, Ints
from hmnet.acoustic.neural.languages import OTHER_LANGUAGE
from hmnet.acoustic.topology import HMnet
from hmnet_training.gaussian.features import PAUSE_PHONE
from hmnet_training.neural.topology import entry_loop_hmnet

IGNORED = -100  # as torch's cross-entropy has it
_LEAST_PRIOR = 1e-4


@dataclass(frozen=True)
class Targets:
    """Labels number the phones of all languages together. Each softmax maps their states to its own outputs.

    The numbering is: the pause, each language's other phones, and then one phone for the unlabelled speech of each
    class of language. A network of several languages has a softmax for each, and a last one for the classes.
    """

    phone_counts: Mapping[str, int]  # by language, with the pause

    @property
    def classes(self) -> list[str]:
        return [*self.phone_counts, OTHER_LANGUAGE] if len(self.phone_counts) > 1 else []

    @property
    def state_counts(self) -> dict[str, int]:
        return {language: 2 * phones - 1 for language, phones in self.phone_counts.items()}

    @property
    def sizes(self) -> list[int]:
        """The number of outputs of each softmax. That of the classes has one more, for the pause."""
        return [*self.state_counts.values(), *([len(self.classes) + 1] if self.classes else [])]

    @cached_property
    def hmnet(self) -> HMnet:
        return entry_loop_hmnet(self._first_unlabelled_phone + len(self.classes))

    def phones_of(self, language: str) -> Ints:
        """Return the common number of each of a language's phones."""
        earlier = list(self.phone_counts.values())[: list(self.phone_counts).index(language)]
        phones = np.arange(self.phone_counts[language], dtype=np.int32) + sum(earlier) - len(earlier)
        phones[PAUSE_PHONE] = PAUSE_PHONE
        return phones

    def unlabelled_phone(self, language: str) -> int:
        return self._first_unlabelled_phone + self.classes.index(language)

    @property
    def _first_unlabelled_phone(self) -> int:
        return 1 + sum(count - 1 for count in self.phone_counts.values())

    @cached_property
    def outputs(self) -> Ints:
        """The right output for each state, or IGNORED: (softmaxes, states)."""
        outputs = np.full((len(self.sizes), self.hmnet.state_count), IGNORED, np.int32)
        for softmax, (language, count) in enumerate(self.phone_counts.items()):
            own_paths = entry_loop_hmnet(count).paths
            used = own_paths >= 0
            outputs[softmax, self.hmnet.paths[self.phones_of(language)][used]] = own_paths[used]
        if self.classes:
            outputs[-1] = self._classes_of_states()
        return outputs

    def _classes_of_states(self) -> Ints:
        classes = np.full(self.hmnet.state_count, len(self.classes), np.int32)
        for number, language in enumerate(self.classes):
            phones = [self.unlabelled_phone(language)]
            if language in self.phone_counts:
                phones += self.phones_of(language)[1:].tolist()
            states = self.hmnet.paths[phones]
            classes[states[states >= 0]] = number
        return classes

    def log_priors(self, state_counts: Ints) -> Floats:
        """Return the log of each output's share of its softmax's frames; 0 for the classes, which give posteriors."""
        log_priors = np.zeros(sum(self.sizes), np.float32)
        start = 0
        for outputs, size in zip(self.outputs, self.state_counts.values(), strict=False):
            used = outputs != IGNORED
            counts = np.bincount(outputs[used], state_counts[used], size)
            log_priors[start : start + size] = np.log(np.maximum(counts / counts.sum(), _LEAST_PRIOR))
            start += size
        return log_priors
