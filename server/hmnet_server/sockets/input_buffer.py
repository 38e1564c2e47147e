"""The bytes of a stream that the first pass has yet to take."""

from hmnet._util.arrays import Floats
from hmnet.audio.opening import WavDecoder, read_opening


class InputBuffer:
    """Gathers a stream's bytes. The first ones show whether they are raw samples, WAV, or something to refuse."""

    def __init__(self) -> None:
        self.wav: WavDecoder | None = None
        self.is_identified = False
        self._data = bytearray()

    def __len__(self) -> int:
        return len(self._data)

    def append(self, data: bytes) -> None:
        self._data += data

    def identify(self, *, ended: bool) -> None:
        """Take off any header, if enough has arrived to tell."""
        opening = read_opening(bytes(self._data), ended=ended) if self._data else None
        if opening:
            self.is_identified = True
            self.wav = opening.wav
            self._data = bytearray(opening.audio)

    def take(self, size: int) -> bytes | Floats:
        data = bytes(self._data[:size])
        del self._data[:size]
        return self.wav.decode(data) if self.wav else data
