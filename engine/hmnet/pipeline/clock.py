"""Times come from sample counts."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Clock:
    """Turns the frames of one segment into seconds of the input. Positions are in samples of the input."""

    sample_rate: int
    samples_per_frame: float
    delay: float  # by which the frames' boundaries follow the true ones
    run_start: int
    input_end: int
    first_frame: int  # of the segment, within its run

    def __call__(self, frame: int) -> float:
        into_run = max((self.first_frame + frame) * self.samples_per_frame - self.delay, 0)
        return seconds_of(min(self.run_start + into_run, self.input_end), self.sample_rate)


def seconds_of(samples: float, sample_rate: int) -> float:
    """Round to a millisecond, without `round`, which is slow. Every phone needs this."""
    return int(samples * 1000 / sample_rate + 0.5) / 1000
