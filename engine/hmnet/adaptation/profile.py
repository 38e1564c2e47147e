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


class Header(Strict):
    format_version: Literal[1] = 1
    model: str
    analysis: FeatureConfig
    phones: tuple[str, ...]
    method: Method


@dataclass(frozen=True)
class Profile:
    header: Header
    statics: Floats  # mean-normalised, of all the recordings end to end
    phones: Ints  # of the alignment, into the header's phones
    lengths: Ints  # in frames
    mean: Floats | None = None  # the speaker's own, if the statics were made with `FrontEnd.for_speaker`

    def to_bytes(self) -> bytes:
        header = np.frombuffer(self.header.model_dump_json().encode(), np.uint8)
        alignment: Arrays = {"phones": self.phones.astype(np.uint8), "lengths": self.lengths.astype(np.int16)}
        arrays: Arrays = {"header": header, "statics": self.statics.astype(np.float16), **alignment}
        return safetensors.numpy.save(arrays if self.mean is None else arrays | {"mean": self.mean})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        try:
            arrays = safetensors.numpy.load(data)
            header = Header.model_validate_json(arrays["header"].tobytes())
            statics = arrays["statics"].astype(np.float32).reshape(-1, header.analysis.size)
            phones, lengths = arrays["phones"].astype(np.int32).ravel(), arrays["lengths"].astype(np.int32).ravel()
            mean = arrays["mean"].astype(np.float32).reshape(header.analysis.size) if "mean" in arrays else None
            if not (
                0 < len(statics) == lengths.sum() <= MAX_FRAMES
                and len(phones) == len(lengths)
                and within(lengths, 1, MAX_FRAMES + 1)
                and within(phones, 0, len(header.phones))
                and within(statics, -1000, 1000)
                and (mean is None or within(mean, -1000, 1000))
            ):
                raise ValueError("its arrays disagree")
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the profile is damaged, or was not made by `hmnet adapt`: {explain(error)}") from None
        return cls(header, statics, phones, lengths, mean)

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
        phones, offsets = np.array(numbers)[self.phones], offsets_of(self.lengths)
        labels = np.zeros(len(phones), LABEL)
        labels["start"], labels["stop"], labels["weight"] = offsets[:-1], offsets[1:], phones != 0
        labels["left"][1:], labels["centre"], labels["right"][:-1] = phones[:-1], phones, phones[1:]
        return labels.compress(phones != 0)
