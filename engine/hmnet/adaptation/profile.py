"""A speaker's profile. It holds the evidence, not the result, so it can be fitted to a retrained model as well."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import safetensors.numpy

from hmnet._util.arrays import Arrays, Floats, Ints, Records, offsets_of, within
from hmnet.acoustic.gmm.occupancy import LABEL
from hmnet.errors import InputError, explain
from hmnet.frontend.spectra import FeatureConfig
from hmnet.lm.word_ends import plain
from hmnet.model.card import Card, Strict
from hmnet.options import Method

MAX_FRAMES = 30_000
_PAUSE = 0  # its number in every phone set
_LARGEST_FEATURE = 1000


class Header(Strict):
    """What a profile was made for."""

    format_version: Literal[1] = 1
    model: str
    analysis: FeatureConfig
    phones: tuple[str, ...]
    method: Method


@dataclass(frozen=True)
class Profile:
    """A speaker's features, aligned to phones."""

    header: Header
    statics: Floats  # (frames, coefficients), mean-normalised, of all the recordings end to end
    phones: Ints  # of the alignment, into the header's phones
    lengths: Ints  # in frames
    mean: Floats | None = None  # the speaker's own, if the statics were made with `FrontEnd.for_speaker`

    def to_bytes(self) -> bytes:
        arrays: Arrays = {
            "header": np.frombuffer(self.header.model_dump_json().encode(), np.uint8),
            "statics": self.statics.astype(np.float16),
            "phones": self.phones.astype(np.uint8),
            "lengths": self.lengths.astype(np.int16),
        }
        if self.mean is not None:
            arrays["mean"] = self.mean
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            arrays = safetensors.numpy.load(data)
            header = Header.model_validate_json(arrays["header"].tobytes())
            size = header.analysis.size
            profile = cls(
                header,
                statics=arrays["statics"].astype(np.float32).reshape(-1, size),
                phones=arrays["phones"].astype(np.int32).ravel(),
                lengths=arrays["lengths"].astype(np.int32).ravel(),
                mean=arrays["mean"].astype(np.float32).reshape(size) if "mean" in arrays else None,
            )
            profile._check()
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the profile is damaged, or was not made by `hmnet adapt`: {explain(error)}") from None
        return profile

    def _check(self) -> None:
        consistent = (
            0 < len(self.statics) == self.lengths.sum() <= MAX_FRAMES
            and len(self.phones) == len(self.lengths)
            and within(self.lengths, 1, MAX_FRAMES + 1)
            and within(self.phones, 0, len(self.header.phones))
            and within(self.statics, -_LARGEST_FEATURE, _LARGEST_FEATURE)
            and (self.mean is None or within(self.mean, -_LARGEST_FEATURE, _LARGEST_FEATURE))
        )
        if not consistent:
            raise ValueError("its arrays disagree")

    def labels(self, card: Card) -> Records:
        """Return the alignment in a model's phones, or refuse a model that the profile was not made for."""
        header = self.header
        if header.model != card.name:
            raise InputError(f"the profile was made for the model {header.model[:100]}, not for {card.name}")
        if header.analysis != card.analysis or not set(map(plain, header.phones)) <= set(card.phones):
            raise InputError(
                f"{card.name} has another front-end or phone set than when the profile was made; adapt again"
            )
        numbers = [card.phones.index(phone if phone in card.phones else plain(phone)) for phone in header.phones]
        phones = np.array(numbers)[self.phones]
        offsets = offsets_of(self.lengths)
        labels = np.zeros(len(phones), LABEL)
        labels["start"] = offsets[:-1]
        labels["stop"] = offsets[1:]
        labels["weight"] = 1
        labels["left"][1:] = phones[:-1]
        labels["centre"] = phones
        labels["right"][:-1] = phones[1:]
        return labels.compress(phones != _PAUSE)
