"""Decoding one encoded clip: its greedy text, and the probabilities of given texts."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from hmnet._util.arrays import Arrays
from hmnet.whisper.decoder import Decoder
from hmnet.whisper.shape import MAX_TOKENS
from hmnet.whisper.tokenizer import Tokenizer

_DRAFTED = 15  # tokens that one step verifies
_SPARE_TOKENS = 12  # beyond twice the draft's, after which the decoder is taken to be looping
_CONTEXT_AFTER = 3  # tokens after a difference that still count for or against it


class EncodedClip:
    """A clip as the decoder attends to it."""

    def __init__(self, decoder: Decoder, tokenizer: Tokenizer, memory: Arrays, language: str) -> None:
        self._decoder = decoder
        self._tokenizer = tokenizer
        self._memory = memory
        self._prompt = tokenizer.prompt(language)

    def transcribe(self, draft: str) -> str:
        """Decode greedily. `draft` is a guess at the text: each step verifies a stretch of it, which saves steps."""
        drafted = self._tokenizer.encode(draft)
        limit = min(2 * len(drafted) + _SPARE_TOKENS, MAX_TOKENS - len(self._prompt) - _DRAFTED)
        cache = self._decoder.empty_cache
        written: list[int] = []
        pending = self._prompt  # certain, but not yet in the cache
        while len(written) < limit:
            rest = continuation(drafted, written)
            guesses = rest[:_DRAFTED]
            known = len(self._prompt) + len(written)
            tokens = pending + guesses
            visible = np.tri(len(tokens), known + len(guesses), known - len(pending), dtype=bool)
            step = self._decoder.step(self._memory, cache, tokens, visible)
            best = step.log_probabilities[len(pending) - 1 :].argmax(axis=1).tolist()
            accepted = Prefix.similarity(guesses, best)
            written += best[:accepted]
            if best[accepted] == self._tokenizer.end:
                break
            start = len(drafted) - len(rest)
            drafted[start + accepted : start + len(guesses)] = self._with_marks(guesses[accepted:], best[accepted:])
            pending = [best[accepted]]
            written += pending
            cache = {name: array[:, : known + accepted] for name, array in step.cache.items()}
        return self._tokenizer.decode(written)

    def log_odds(self, text: str, variants: Sequence[str]) -> list[float]:
        """Return by how many nats the decoder prefers `text` to each variant, which differs from it in one place."""
        tokens = self._tokens(text)
        pairs = [_up_to_difference(tokens, self._tokens(variant)) for variant in variants]
        scores = self._log_probabilities([sequence for pair in pairs for sequence in pair])
        return [ours - theirs for ours, theirs in zip(scores[::2], scores[1::2], strict=True)]

    def _with_marks(self, guesses: list[int], best: list[int]) -> list[int]:
        """Put punctuation into a draft where the decoder expected some, so that it costs no step of its own."""
        revised = []
        for guess, expected in zip(guesses, best, strict=False):
            if self._tokenizer.is_mark(expected) and not self._tokenizer.is_mark(guess):
                revised.append(expected)
            revised.append(guess)
        return revised

    def _tokens(self, text: str) -> list[int]:
        return [*self._tokenizer.encode(text), self._tokenizer.end][: MAX_TOKENS - len(self._prompt)]

    def _log_probabilities(self, sequences: Sequence[Sequence[int]]) -> list[float]:
        """Score all sequences in one step, as a tree in which they share their prefixes."""
        tokens = list(self._prompt)
        parents = list(range(-1, len(tokens) - 1))
        children: dict[tuple[int, int], int] = {}
        paths = []
        for sequence in sequences:
            path = [len(self._prompt) - 1]
            for token in sequence[:-1]:
                if (path[-1], token) not in children:
                    children[path[-1], token] = len(tokens)
                    tokens.append(token)
                    parents.append(path[-1])
                path.append(children[path[-1], token])
            paths.append(path)
        visible = np.eye(len(tokens), dtype=bool)
        for node in range(1, len(tokens)):
            visible[node] |= visible[parents[node]]
        scores = self._decoder.step(self._memory, self._decoder.empty_cache, tokens, visible).log_probabilities
        return [float(scores[path, sequence].sum()) for path, sequence in zip(paths, sequences, strict=True)]


def continuation(draft: list[int], written: list[int]) -> list[int]:
    """Return what follows the beginning of the draft that is most like the written tokens."""
    ends = range(max(len(written) - 12, 0), min(len(written) + 12, len(draft)) + 1)
    if not ends:
        return []
    # Of equally close beginnings, one that ends in the last written token is surest; then the longest.
    end = min(ends, key=lambda n: (Levenshtein.distance(draft[:n], written), draft[:n][-1:] != written[-1:], -n))
    return draft[end:]


def _up_to_difference(first: list[int], second: list[int]) -> tuple[list[int], list[int]]:
    """Cut off what two sequences share at their ends, but for a few tokens."""
    start = Prefix.similarity(first, second)
    surplus = max(Postfix.similarity(first[start:], second[start:]) - _CONTEXT_AFTER, 0)
    return first[: len(first) - surplus], second[: len(second) - surplus]
