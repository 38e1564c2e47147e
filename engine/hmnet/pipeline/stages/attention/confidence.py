"""How far to trust a word that two passes have had their say on."""

import math

from hmnet.pipeline.stages.attention.choices import Choice
from hmnet.search.lattice import Step

_SUREST = 0.999


def evidence(choice: Choice, step: Step) -> tuple[float, float, float, float, float, float]:
    """Return what the stage's logistic weights multiply.

    They are: whether both passes have the word, or only the decoder, or only the first pass; the log-odds of the
    first pass's confidence; the acoustic cost per phone; and the decoder's preference for the word, compressed.
    """
    span, word, _ = choice
    agreed = span.agreed
    decoders = word.confidence is None
    first_confidence = 0.5 if word.confidence is None else min(max(word.confidence, 1 - _SUREST), _SUREST)
    preference = span.log_odds if decoders else -span.log_odds
    return (
        agreed,
        decoders,
        not agreed and not decoders,
        math.log(first_confidence / (1 - first_confidence)),
        sum(step.costs) / len(step.costs),
        math.asinh(preference),
    )
