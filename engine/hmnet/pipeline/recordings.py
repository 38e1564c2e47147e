"""Recognising a whole recording."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from itertools import chain

from hmnet.audio.files import Recording
from hmnet.model.model import Model
from hmnet.options import Options
from hmnet.pipeline.blocks import FeatureBlocks
from hmnet.pipeline.spans import SpanSearch
from hmnet.pipeline.stages.chain import final_result, is_slow, needs_audio
from hmnet.pipeline.stages.parallel import run_stages_in_order
from hmnet.pipeline.task import Task
from hmnet.pipeline.turns import spoken_by
from hmnet.results import Done, Event, Final, Result, Segment
from hmnet.text.joining import Passage, join


def recognize_recording(model: Model, recording: Recording, options: Options, jobs: int | None = None) -> Result:
    slices = recording_events(Task(model, options), recording, jobs)
    return gather_result(model, options, (event for events in slices for event in events))


def recording_events(
    task: Task, recording: Recording, jobs: int | None = None, pool: Executor | None = None
) -> Iterator[list[Event]]:
    """Yield the finals in order, and often an empty list, so that a caller can stop. `Done` comes last."""
    if task.options.speakers == "channels":
        return _events_by_channel(task, recording, jobs, pool)
    return _events(task, recording, jobs, pool)


def _events(task: Task, recording: Recording, jobs: int | None, pool: Executor | None) -> Iterator[list[Event]]:
    speakers = None
    if task.options.speakers not in (None, "channels"):
        from hmnet.pipeline.stages.speakers import RecordingSpeakers  # other requests start sooner without it

        speakers = RecordingSpeakers(task)
    source = FeatureBlocks(task, recording.sample_rate, keep_audio=speakers is not None or needs_audio(task.model))
    segment_id = 0
    found = SpanSearch(task, source, jobs, pool).segments(source.read(recording))
    with_audio = ([segment.with_audio(source.audio) for segment in segments] for segments in found)
    for segments in run_stages_in_order(with_audio, jobs if is_slow(task) else 1, pool):
        finals: list[Event] = []
        for staged in segments:
            if not staged.has_speech:
                continue
            result = final_result(staged.with_result(id=segment_id))
            segment_id += 1
            if speakers:
                speakers.add(staged, result)
            else:
                finals.append(Final(result))
        yield finals
    if speakers:
        yield [Final(turn) for turn in speakers.finish()]
    yield [Done(source.duration, skipped=recording.skipped or None)]


def _events_by_channel(
    task: Task, recording: Recording, jobs: int | None, pool: Executor | None
) -> Iterator[list[Event]]:
    """Recognise one channel after another, and then give their segments in the order in which they start."""
    segments = []
    done = Done(0)
    channels = iter(recording.channels)
    for number, channel in enumerate(chain([next(channels, recording)], channels), 1):
        for events in _events(task, channel, jobs, pool):
            for event in events:
                if isinstance(event, Final):
                    segments.append(spoken_by(event.segment, str(number)))
                elif isinstance(event, Done):
                    done = event
            yield []
    segments.sort(key=lambda segment: segment.start)
    yield [Final(_renumbered(segment, number)) for number, segment in enumerate(segments)]
    yield [done]


def _renumbered(segment: Segment, segment_id: int) -> Segment:
    lattice = segment.lattice and segment.lattice.replace(f"UTTERANCE={segment.id}\n", f"UTTERANCE={segment_id}\n", 1)
    return replace(segment, id=segment_id, lattice=lattice)


def gather_result(model: Model, options: Options, events: Iterable[Event]) -> Result:
    segments = []
    done = Done(0)
    for event in events:
        if isinstance(event, Final):
            segments.append(event.segment)
        elif isinstance(event, Done):
            done = event
    passages = map(Passage.of, segments)
    return replace(result_without_segments(model, options, passages, done), segments=segments)


def result_without_segments(model: Model, options: Options, passages: Iterable[Passage], done: Done) -> Result:
    """For a caller that keeps the segments elsewhere, and gives only their texts."""
    if options.unit == "words":
        text = join(passages, model.writing)
    else:
        text = " ".join(passage.text for passage in passages if passage.text)
    return Result(text, done.duration, model.card.name, model.card.version, segments=[], skipped=done.skipped)
