"""From samples to blocks of features, at positions that do not depend on how the samples arrive."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hmnet._util.arrays import Flags, Floats
from hmnet.audio.files import Recording
from hmnet.audio.pcm import Resampler, as_samples, pieces
from hmnet.frontend.features import FeatureStream
from hmnet.frontend.tones import ToneDetector
from hmnet.pipeline.clock import Clock, seconds_of
from hmnet.pipeline.excerpts import AudioBuffer
from hmnet.pipeline.task import Task
from hmnet.pipeline.tone_mask import verdict_delay


class Block(NamedTuple):
    """As many frames as the scorer takes in one call; fewer at the end of a run."""

    features: Floats  # (frames, dimension)
    tones: Flags  # (frames,) the tone detector's verdicts, for `ToneMask`
    ends_run: bool


class FeatureBlocks:
    """Resamples the input, runs the front-end, and cuts the features into blocks.

    Audio comes in runs: a file is one, and each flush of a stream ends one. At its end every sample is accounted
    for, and frames count from 0 again.
    """

    def __init__(self, task: Task, sample_rate: int, *, keep_audio: bool = False, first_sample: int = 0) -> None:
        front_end = task.front_end
        self.audio = AudioBuffer(sample_rate, first_sample) if keep_audio else None
        self._sample_rate = sample_rate
        self._sample_count = first_sample
        self._feature_config = task.model.card.analysis
        self._features = FeatureStream(front_end)
        self._dimension = front_end.dimension
        self._block_frames = task.scorer.block
        self._samples_per_frame = sample_rate / task.model.frame_rate

        self._look_ahead_frames = front_end.look_ahead
        self._tone_detector = ToneDetector(self._feature_config)
        self._verdict_lead = min(verdict_delay(task), front_end.look_ahead)  # frames by which verdicts are moved up
        # A block's last window overhangs it. Without left padding, a block of round length would end just after a
        # client's packet does, and wait for the whole of the next.
        self._padding_frames = 0 if self._look_ahead_frames else task.scorer.stride
        padding_seconds = self._padding_frames / self._feature_config.frame_rate
        self._delay = (task.model.card.boundary_delay + padding_seconds) * sample_rate
        self.begin_run()

    def begin_run(self) -> None:
        self._resampler = Resampler(self._sample_rate, self._feature_config.sample_rate)
        self._run_start = self._sample_count
        self._frames_given = 0
        self._waiting: Floats = np.empty((0, self._dimension), np.float32)
        self._waiting_tones: Flags = np.zeros(self._padding_frames, np.bool_)

    @property
    def duration(self) -> float:
        """Seconds of audio received."""
        return seconds_of(self._sample_count, self._sample_rate)

    @property
    def samples_wanted(self) -> int:
        """At least this many more samples must come before the next block is complete."""
        config = self._feature_config
        frames = self._frames_given + self._block_frames + self._look_ahead_frames - self._padding_frames
        run_length = frames * config.shift * self._sample_rate // config.sample_rate
        return self._run_start + run_length - self._sample_count

    def clock(self, first_frame: int = 0) -> Clock:
        """Return the clock of a segment that starts at this frame of the search, in the present run."""
        return Clock(
            sample_rate=self._sample_rate,
            samples_per_frame=self._samples_per_frame,
            delay=self._delay,
            run_start=self._run_start,
            input_end=self._sample_count,
            first_frame=first_frame,
        )

    def discard_audio(self, before_frame: int) -> None:
        if self.audio:
            self.audio.discard_before(self.clock()(before_frame))

    def push(self, samples: Floats) -> Iterator[Block]:
        for piece in pieces(samples):
            yield from self._whole_blocks(piece, last=False)

    def end_run(self) -> Iterator[Block]:
        yield from self._whole_blocks(np.empty(0, np.float32), last=True)
        tones = self._moved_up(self._waiting_tones, 0, len(self._waiting))
        yield Block(self._waiting, tones, ends_run=True)

    def read(self, recording: Recording) -> Iterator[Block]:
        """Take a whole recording as one run."""
        for samples in recording.blocks:
            yield from self.push(as_samples(samples))
        yield from self.end_run()

    def _whole_blocks(self, samples: Floats, *, last: bool) -> Iterator[Block]:
        self._sample_count += len(samples)
        if self.audio:
            self.audio.append(samples)
        features, tones = self._analyse(self._resampler.push(samples, last=last), last=last)
        if not self._frames_given and not len(self._waiting):
            self._waiting = np.repeat(features[:1], self._padding_frames, axis=0)
        features = np.concatenate([self._waiting, features])
        tones = np.concatenate([self._waiting_tones, tones])

        whole = len(features) - len(features) % self._block_frames
        self._waiting = features[whole:].copy()
        self._waiting_tones = tones[whole:]
        self._frames_given += whole
        for start in range(0, whole, self._block_frames):
            stop = start + self._block_frames
            yield Block(features[start:stop], self._moved_up(tones, start, stop), ends_run=False)

    def _moved_up(self, tones: Flags, start: int, stop: int) -> Flags:
        """Return the verdicts for these frames. At the end of a run, the newest stands in for those that never come."""
        return tones.take(np.arange(start, stop) + self._verdict_lead, mode="clip")

    def _analyse(self, samples: Floats, *, last: bool) -> tuple[Floats, Flags]:
        """Return the features that are ready, and the verdicts, which run ahead by the front-end's look-ahead."""
        statics = self._features.measure(samples, last=last)
        tones = self._tone_detector.push(samples, len(statics), last=last)
        centred = self._features.centre(statics, last=last, tones=tones)
        return self._features.transform(centred, last=last), tones
