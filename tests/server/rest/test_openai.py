import openai
import pytest
from openai.types.audio import TranscriptionDiarized, TranscriptionVerbose

from hmnet import Result, Segment
from hmnet_server.rest.openai import diarized_fields
from synthetic import HOTEL, THANKS, dialogue, encode, plain, say, talk


@pytest.fixture(scope="module")
def client(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0)


@pytest.fixture
def transcribe(client):
    return lambda **fields: client.audio.transcriptions.create(
        **{"model": "whisper-1", "file": encode(talk(HOTEL, THANKS))} | fields
    )


def test_json_and_text(transcribe):
    assert plain(transcribe(language="ja", prompt="ignored", temperature=0).text) == HOTEL + THANKS
    assert plain(transcribe(model="ja-hmnet", response_format="text")) == HOTEL + THANKS + "\n"


@pytest.mark.parametrize(("form", "point"), [("srt", ","), ("vtt", ".")])
def test_subtitles(transcribe, form, point):
    subtitles = transcribe(response_format=form)
    assert subtitles.count(" --> ") == 2
    assert f"00:00:00{point}" in subtitles


def test_verbose_json_is_valid_and_has_word_times(transcribe):
    reply = transcribe(response_format="verbose_json", timestamp_granularities=["word", "segment"])
    TranscriptionVerbose.model_validate(reply.to_dict())
    assert "".join(word.word for word in reply.words) == HOTEL + THANKS
    assert [plain(segment.text) for segment in reply.segments] == [HOTEL, THANKS]


def test_streamed_deltas_add_up_to_the_text(transcribe):
    *deltas, done = transcribe(stream=True)
    assert [plain(event.delta) for event in deltas] == [HOTEL, THANKS]
    assert done.text == "".join(event.delta for event in deltas)


def test_keywords_join_the_vocabulary(transcribe):
    spoken = encode(talk("こちらはヌマリベさんです"))
    keywords = ["ぬまりべ", "Windows 11", "★", "안녕", ""]
    assert "ぬまりべ" in transcribe(file=spoken, extra_body={"keywords": keywords}).text


@pytest.mark.parametrize(
    "fields",
    [
        {"language": "auto"},
        {"language": "ja_JP"},
        {"language": "Japanese"},
        {"extra_body": {"languages": ["en", "ja"]}},
    ],
)
def test_languages_as_clients_write_them(transcribe, fields):
    assert plain(transcribe(file=encode(say(THANKS)), **fields).text) == THANKS


def test_our_own_settings_come_as_extra_fields(transcribe):
    for extra in ("extra_body", "extra_query"):
        assert "a r i g a t o o" in transcribe(file=encode(say(THANKS)), **{extra: {"unit": "phones"}}).text


def test_speakers_are_written_as_the_client_expects():
    result = Result("はい", 2.0, "a", "1", [Segment(0, "はい", 0.5, 1.0, 0.9, "male", speaker="2")])
    reply = TranscriptionDiarized.model_validate({"text": result.text} | diarized_fields(result))
    assert [(segment.speaker, segment.text, segment.end) for segment in reply.segments] == [("2", "はい", 1.0)]


def test_diarized_json_says_who_spoke(transcribe):
    reply = transcribe(file=encode(dialogue()[0]), response_format="diarized_json", chunking_strategy="auto")
    assert [segment.speaker for segment in reply.segments] == ["1", "2", "1"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_translation_is_refused_with_a_reason(client):
    with pytest.raises(openai.NotFoundError, match="does not translate"):
        client.audio.translations.create(model="whisper-1", file=b"x")


@pytest.mark.parametrize(
    "fields",
    [
        {"file": b""},
        {"file": b"noise"},
        {"file": b"noise", "stream": True},
        {"language": "ko"},
        {"extra_body": {"languages": ["ko", "fr"]}},
        {"response_format": "xml"},
    ],
)
def test_bad_requests_are_not_retried(transcribe, fields):
    with pytest.raises(openai.BadRequestError) as raised:
        transcribe(**fields)
    assert raised.value.type == "invalid_request"


def test_models_are_listed(client):
    assert {"ja-hmnet", "ja-neural", "ja-large"} <= {model.id for model in client.models.list()}
    assert client.models.retrieve("ja-hmnet").owned_by == "hmnet"
    assert client.models.retrieve("whisper-1").default
