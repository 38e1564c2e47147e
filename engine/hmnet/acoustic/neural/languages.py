"""The outputs of a network that several languages share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hmnet._util.arrays import Floats

OTHER_LANGUAGE = "und"  # BCP 47's "undetermined"


@dataclass(frozen=True)
class SharedOutputs:
    """First the states of each language in turn. Then logits for each language, for any other, and for a pause."""

    state_counts: Mapping[str, int]

    @property
    def classes(self) -> list[str]:
        return [*self.state_counts, OTHER_LANGUAGE]

    @property
    def size(self) -> int:
        return sum(self.state_counts.values()) + len(self.classes) + 1

    def columns(self, language: str) -> slice:
        counts = list(self.state_counts.values())
        start = sum(counts[: self.classes.index(language)])
        return slice(start, start + self.state_counts[language])

    @property
    def class_columns(self) -> slice:
        return slice(sum(self.state_counts.values()), None)

    def class_posteriors(self, scores: Floats) -> Floats:
        """Return (frames, classes). What a row lacks of 1 is the posterior of a pause."""
        logits = scores[:, self.class_columns]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds[:, :-1] / odds.sum(axis=1, keepdims=True))
