"""The stage of `speakers=auto` or a number. It is imported only when it is asked for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from hmnet._util.arrays import Doubles
from hmnet.audio.pcm import Resampler
from hmnet.options import Options
from hmnet.pipeline.finished import FinishedSegment, Turn
from hmnet.pipeline.task import Task
from hmnet.pipeline.turns import split_into_turns
from hmnet.results import Partial, Segment
from hmnet.speakers.diarization import SpeakerTracker, label_recording
from hmnet.speakers.embeddings import SAMPLE_RATE, SegmentEmbeddings, embed_segment, loud_stretches
from hmnet.speakers.encoder import speaker_network


class RecordingSpeakers:
    """Holds back a file's segments, so that all of it can say who the speakers are. It keeps no audio."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._results: list[Segment] = []
        self._embeddings: list[SegmentEmbeddings] = []

    def add(self, segment: FinishedSegment, result: Segment) -> None:
        self._results.append(result)
        self._embeddings.append(_embed(segment))

    def finish(self) -> list[Segment]:
        options = self._task.options
        labels = label_recording(self._embeddings, _stated_count(options))
        names = _Numbering()
        parts: list[Segment] = []
        for result, embeddings, word_labels in zip(self._results, self._embeddings, labels, strict=True):
            turns = names.renumber(_turns(embeddings.times, word_labels, options))
            task = self._task.in_language(result.language)
            parts += split_into_turns(replace(result, id=len(parts)), turns, task)
        return parts


class StreamSpeakers:
    """Finds the turns of each segment as the first pass ends it.

    Each turn will be a final with an id of its own. Later passes may lag, so the ids are set aside here.
    """

    def __init__(self, options: Options) -> None:
        speaker_network()  # now, so that the first final does not wait for it
        self._tracker = SpeakerTracker(_stated_count(options))
        self._names = _Numbering()
        self._added_ids = 0

    def partial(self, partial: Partial) -> Partial:
        """Nothing is stable, since any word may yet go to the next turn's final."""
        return replace(partial, id=partial.id + self._added_ids, stable="")

    def finished(self, segment: FinishedSegment) -> FinishedSegment:
        segment = segment.with_result(id=segment.result.id + self._added_ids)
        if not segment.has_speech:
            return segment
        embeddings = _embed(segment)
        labels = self._tracker.label(embeddings)
        turns = self._names.renumber(_turns(embeddings.times, labels, segment.task.options))
        self._added_ids += len(turns) - 1
        return replace(segment, turns=turns)


class _Numbering:
    """Names speakers "1", "2", … in the order of their first turns."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def renumber(self, turns: Sequence[Turn]) -> list[Turn]:
        for turn in turns:
            self._names.setdefault(turn.speaker, str(len(self._names) + 1))
        return [turn._replace(speaker=self._names[turn.speaker]) for turn in turns]


def _stated_count(options: Options) -> int | None:
    return options.speakers if isinstance(options.speakers, int) else None


def _embed(segment: FinishedSegment) -> SegmentEmbeddings:
    """Rejected speech has no words, so its loud stretches stand in for them."""
    assert segment.audio is not None
    result = segment.result
    excerpt = segment.audio.between(result.start, result.end)
    samples = Resampler(excerpt.sample_rate, SAMPLE_RATE).push(excerpt.samples, last=True)
    times = np.array([(word.start, word.end) for word in result.words])
    if not result.words:
        times = loud_stretches(samples, result.start, result.end)
    return embed_segment(samples, excerpt.first_sample / excerpt.sample_rate, times)


def _turns(times: Doubles, labels: Sequence[str], options: Options) -> list[Turn]:
    """A grammar's match, alternatives and a lattice describe a whole segment, which then has its main speaker."""
    words = [Turn(label, start, end) for label, (start, end) in zip(labels, times.tolist(), strict=True)]
    if options.grammar is not None or options.n_best > 1 or options.lattice:
        [(main_speaker, _)] = Counter(labels).most_common(1)
        return [Turn(main_speaker, words[0].start, words[-1].end)]
    runs = [list(run) for _, run in groupby(words, lambda word: word.speaker)]
    return [run[0]._replace(end=run[-1].end) for run in runs]
