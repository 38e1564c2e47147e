"""Half-syllables as an HMnet. A syllable is cut in the middle of its vowel, and rare halves back off to phones."""

from collections.abc import Sequence
from itertools import count, islice

import numpy as np

from hmnet._util.arrays import Flags, Records
from hmnet.acoustic.topology import MAX_PATH, HMnet
from hmnet.errors import InputError
from hmnet.lm.word_ends import plain
from hmnet_training.gaussian.estimation import fit_transitions
from hmnet_training.gaussian.features import Shard
from hmnet_training.gaussian.settings import Topology
from hmnet_training.gaussian.sss import initial_hmnet


def half_syllable_hmnet(shards: Sequence[Shard], phones: Sequence[str], topology: Topology) -> HMnet:
    """An onset owns its consonant and its vowel's first two states; a coda, the vowel's last and its own consonant.

    A path sees one phone to each side, so a coda has one consonant, and the vowel knows it as a phone
    that seldom comes before a vowel.
    """
    is_vowel = np.isin([plain(phone) for phone in phones], topology.vowels)
    if not is_vowel.any():
        raise InputError("half-syllables need gaussian.topology.vowels to name some of the phones")
    counts = np.zeros((len(phones),) * 3, int)
    for labels in (shard.labels for shard in shards if shard.labels is not None):
        np.add.at(counts, (labels["left"], labels["centre"], labels["right"]), 1)

    backoff = initial_hmnet(phones, topology.model_copy(update={"start": "phones"}))
    table = backoff.paths[backoff.triphones]
    parts = _unit_parts(counts, is_vowel, topology.least_segments)
    in_unit = parts >= 0
    table[in_unit] = backoff.state_count + np.unique(parts[in_unit], return_inverse=True)[1]
    moves = np.tile([70.0, 25.0, 0], (table.max() + 1, 1))  # counts of STAY, STEP and SKIP to start from
    return HMnet.from_table(table, fit_transitions(moves, np.zeros(len(moves), bool)))


def _unit_parts(counts: Records, is_vowel: Flags, least_segments: int) -> Records:
    """Number the states of the half-syllables that are frequent enough, from the counts of the triphones.

    The result is shaped (left, centre, right, MAX_PATH), and is -1 where the phone's own state serves.
    """
    is_onset = ~is_vowel
    is_onset[0] = False  # the pause
    before_vowel = counts[:, :, is_vowel].sum(axis=(0, 2))
    is_coda = is_onset & (2 * before_vowel < counts.sum(axis=(0, 2)))

    parts = np.full((*counts.shape, MAX_PATH), -1)
    numbers = count()
    for vowel in np.flatnonzero(is_vowel).tolist():
        for before in _each_and_the_rest(is_onset):
            if counts[before, vowel].sum() > least_segments:
                parts[before, vowel, :, :2] = list(islice(numbers, 2))
                parts[:, before & is_onset, vowel, :3] = list(islice(numbers, 3))
        for after in _each_and_the_rest(is_coda):
            if counts[:, vowel, after].sum() > least_segments:
                parts[:, vowel, after, 2] = next(numbers)
                parts[vowel, :, :, :3][np.outer(after & is_coda, ~is_vowel)] = list(islice(numbers, 3))
    return parts


def _each_and_the_rest(chosen: Flags) -> list[Flags]:
    """Return a mask for each chosen phone alone, and one for all the others."""
    return [*np.eye(len(chosen), dtype=bool)[chosen], ~chosen]
