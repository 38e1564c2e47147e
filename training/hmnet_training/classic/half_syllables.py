"""Half-syllables as an HMnet. A syllable is cut in the middle of its vowel, and rare halves back off to phones."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from hmnet.acoustic.topology import HMnet
from hmnet.errors import InputError
from hmnet.lm.word_ends import plain
from hmnet_training.gaussian.estimation import fit_transitions
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.settings import Topology
from hmnet_training.gaussian.sss import initial_hmnet


def half_syllable_hmnet(shards: Sequence[Shard], phones: Sequence[str], topology: Topology) -> HMnet:
    """An onset owns its consonant and its vowel's first two states; a coda, the vowel's last and its own consonant.

    A path sees one phone to each side, so a coda has one consonant, and the vowel knows it by its habit: it is a phone
    that seldom comes before a vowel.
    """
    is_vowel = np.isin([plain(phone) for phone in phones], topology.vowels)
    if not is_vowel.any():
        raise InputError("half-syllables need gaussian.topology.vowels to name some of the phones")
    counts = np.zeros((len(phones),) * 3, int)
    for labels in (shard.labels for shard in shards if shard.labels is not None):
        np.add.at(counts, (labels["left"], labels["centre"], labels["right"]), 1)
    closes = ~is_vowel & (2 * counts[:, :, is_vowel].sum(axis=(0, 2)) < counts.sum(axis=(0, 2)))
    closes[0] = False
    opens = ~is_vowel & (np.arange(len(phones)) > 0)

    backoff = initial_hmnet(phones, topology.model_copy(update={"start": "phones"}))
    table, states = backoff.paths[backoff.triphones], backoff.state_count
    owners = np.full(table.shape, -1)  # which unit's part each place of each triphone is
    parts = count()
    for vowel in np.flatnonzero(is_vowel).tolist():
        for before in [*(np.arange(len(phones)) == c for c in np.flatnonzero(opens)), ~opens]:
            if counts[before, vowel].sum() > topology.least_segments:
                owners[before, vowel, :, :2] = [next(parts), next(parts)]
                owners[:, before & opens, vowel, :3] = [next(parts) for _ in range(3)]
        for after in [*(np.arange(len(phones)) == c for c in np.flatnonzero(closes)), ~closes]:
            if counts[:, vowel, after].sum() > topology.least_segments:
                owners[:, vowel, after, 2] = next(parts)
                owners[vowel, :, :, :3][np.outer(after & closes, ~is_vowel)] = [next(parts) for _ in range(3)]
    table[owners >= 0] = states + np.unique(owners[owners >= 0], return_inverse=True)[1]
    moves = np.tile([70.0, 25.0, 0], (table.max() + 1, 1))
    return HMnet.from_table(table, fit_transitions(moves, np.zeros(len(moves), bool)))
