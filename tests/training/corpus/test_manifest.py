import pytest

from hmnet import InputError
from hmnet.lm.lexicon import parse_dictionary
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance


@pytest.fixture
def read(hotel_wav):
    def read(text, encoding="utf-8"):
        hotel_wav.with_name("m.tsv").write_bytes(text.encode(encoding))
        return [(u.audio.name, u.text, u.gender) for u in read_source(hotel_wav.with_name("m.tsv"))]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "audio\ttext\tgender\nhotel.wav\tはい, どうぞ\tf\n",
        "\ufeffAudio\tTEXT \tGender\r\n\r\nhotel.wav\tはい, どうぞ\tFemale\r\n\t\t\r\n",
        'Recordings, May\n\naudio,text,gender,\nhotel.wav,"はい, どうぞ",女,\n',
        '"gender";"audio";"text"\r"f";"hotel.wav";"はい, どうぞ"',
    ],
)
def test_manifests_as_people_save_them(read, text):
    assert read(text) == [("hotel.wav", "はい, どうぞ", "female")]


def test_every_problem_is_listed_with_its_line(read):
    with pytest.raises(InputError, match=r"(?s)line 3.*none\.wav.*line 4.*1,5"):
        read("title\naudio\ttext\tstart\nnone.wav\ta\t\nhotel.wav\ta\t1,5\n")
    with pytest.raises(InputError, match=r"line 2: not UTF-8"):
        read("audio\ttext\nhotel.wav\tはい\n", "shift_jis")
    with pytest.raises(InputError, match="line 2: more cells"):
        read("audio,text\nhotel.wav,はい, どうぞ\n")


def test_given_phones_may_pause_where_the_texts_words_end(hotel_wav):
    phones = ("n", "i", "q", "p", "o", "ng", "n", "o", "u", "m", "i")
    words = Pronouncer("ja").words(Utterance("a", hotel_wav, "日本の海", phones))
    assert ["".join(entry.phones) for [entry] in words] == ["niqpong", "no", "umi"]


def test_lexicons_of_other_toolkits_give_their_phones_alone():
    entries = parse_dictionary("go 0.99 0.1\tG OW\nma m a 1\nNice(2) N IY S # place\n", "")
    assert [(e.term.text, " ".join(e.phones)) for e in entries] == [("go", "G OW"), ("ma", "m a 1"), ("Nice", "N IY S")]
