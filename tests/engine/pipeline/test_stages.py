import re
from dataclasses import replace

import numpy as np
import pytest

import hmnet
from hmnet.model.card import WrittenForm
from hmnet.pipeline.excerpts import AudioBuffer
from hmnet.pipeline.stages import chain
from synthetic import HOTEL, RATE, THANKS, WEATHER, plain, talk


def with_card(recognizer, **changes):
    return hmnet.Recognizer(replace(recognizer.model, card=recognizer.model.card.model_copy(update=changes)))


def streamed(recognizer, samples, kind, **options):
    stream = recognizer.stream(RATE, **options)
    events = [event for piece in np.array_split(samples, 37) for event in stream.feed(piece)] + stream.finish()
    return [event.segment for event in events if isinstance(event, kind)]


def test_a_card_chooses_the_stages(neural):
    speech = talk("三十五人です")
    assert plain(neural.recognize(speech, sample_rate=RATE).text) == "35人です"
    assert with_card(neural, stages=()).recognize(speech, sample_rate=RATE).text == "三十五人です"


@pytest.mark.filterwarnings("ignore:Pydantic serializer")  # cards do not know the new kind
def test_a_new_stage_gets_each_segments_own_audio_on_files_and_streams(gaussian, monkeypatch):
    speech = (talk(HOTEL, THANKS, WEATHER) / 32768).astype(np.float32)

    def tag_with_loudness(segment):
        excerpt = segment.audio.between(segment.result.start, segment.result.end)
        return segment.with_result(tags=[str(np.abs(excerpt.samples).sum())])

    monkeypatch.setitem(chain.STAGES, "loudness", chain.Stage(tag_with_loudness, needs_audio=True))
    stages = (*gaussian.model.card.stages, WrittenForm.model_construct(kind="loudness"))
    recognizer = with_card(gaussian, stages=stages)
    segments = streamed(recognizer, speech, hmnet.Final)
    assert len(segments) == 3
    for segment in segments:
        assert segment.tags == [str(np.abs(speech[round(segment.start * RATE) : round(segment.end * RATE)]).sum())]
    assert recognizer.recognize(speech, sample_rate=RATE).segments == segments


def test_a_revision_does_not_inherit_the_streams_effort(neural, gaussian):
    speech = talk(HOTEL, THANKS)
    revisions = streamed(neural, speech, hmnet.Revision, revise_with=gaussian, effort="fastest")
    assert [plain(segment.text) for segment in revisions] == [HOTEL, THANKS]
    # At the least effort, Gaussians would score every third frame with the pooled set alone.
    assert "pooled" not in {segment.voice for segment in revisions}


def test_a_revisions_lattice_is_in_stream_time(neural, gaussian):
    _, second = streamed(gaussian, talk(HOTEL, THANKS), hmnet.Revision, revise_with=neural, lattice=True)
    times = [float(time) for time in re.findall(r" t=(\S+)", second.lattice)]
    assert second.start - 0.6 < min(times) <= second.start
    assert max(times) == pytest.approx(second.end, abs=0.6)
    assert "UTTERANCE=1\n" in second.lattice


@pytest.mark.parametrize("voice", ["male", "female"])
def test_the_voice_can_change_at_the_least_effort(gaussian, voice):
    stream = gaussian.stream(RATE, effort="fastest")
    stream.configure(voice=voice)
    events = stream.feed(talk(THANKS)) + stream.finish()
    assert {event.segment.voice for event in events if isinstance(event, hmnet.Final)} == {voice}


@pytest.mark.parametrize("seed", range(5))
def test_the_buffer_returns_any_stretch_that_it_has_not_discarded(seed):
    random = np.random.default_rng(seed)
    samples = np.arange(1000, dtype=np.float32)
    buffer = AudioBuffer(100)
    for piece in np.split(samples, np.sort(random.integers(0, 1000, 20))):
        buffer.append(piece)
    discarded, start, end = np.sort(random.integers(0, 1000, 3))
    buffer.discard_before(discarded / 100)
    excerpt = buffer.excerpt(start / 100, end / 100)
    assert excerpt.first_sample == start
    assert excerpt.samples.tolist() == samples[start:end].tolist()
