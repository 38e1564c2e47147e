"""SpeechDat's markers for noise and broken words, treated as in Johansen's Norwegian recogniser (1998)."""

import re
from dataclasses import replace

from hmnet_training.corpus.utterance import Utterance

# No transcript can be right for these.
_BROKEN = {
    "unintelligible speech": r"(?<!\S)\*\*(?!\S)|<unk>|\[unk\]|\[unclear\]",
    "a mispronunciation": r"(?<!\S)\*\w",
    "a truncated word": r"(?<!\S)~\w|\w~(?!\S)",
}
# These can be scored, but would teach the models wrong sounds.
_MISLEADING = {
    "intermittent noise": r"\[int\]",
    "a filled pause": r"\[fil\]",
    "a letter said as its sound": r"(?<!\S)/[^\s/]+/(?!\S)",
}
_NOISE = re.compile(
    r"\[(?:int|fil|spk|sta|disfluency)\]|[\[<][a-z_-]*(?:noise|sil|laugh|breath|cough)[a-z]*[\]>]", re.IGNORECASE
)


def unusable(utterance: Utterance, *, training: bool) -> str | None:
    """Return why an utterance must be left out, if it must."""
    reasons = _BROKEN | _MISLEADING if training else _BROKEN
    for reason, marker in reasons.items():
        if re.search(marker, utterance.text, re.IGNORECASE):
            return reason
    return None


def without_markers(utterance: Utterance) -> Utterance:
    text, count = _NOISE.subn(" ", utterance.text)
    return replace(utterance, text=" ".join(text.split())) if count else utterance
