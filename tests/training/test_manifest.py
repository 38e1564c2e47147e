import pytest

from hmnet import InputError
from hmnet_training.corpus.manifest import Utterance, read_manifest
from hmnet_training.corpus.pronouncer import Pronouncer
from hmnet_training.evaluation.scoring import count_errors, least_lattice_errors


@pytest.fixture
def read(hotel_wav):
    def read(text, encoding="utf-8"):
        hotel_wav.with_name("m.tsv").write_bytes(text.encode(encoding))
        return [(u.audio.name, u.text, u.gender) for u in read_manifest(hotel_wav.with_name("m.tsv"))]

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


def test_errors_are_counted_with_equal_penalties():
    assert count_errors("abcdef", "xbdefg") == (6, 1, 1, 1)


def test_lattice_errors_are_those_of_the_best_path_through_all_segments():
    first = "J=0 S=0 E=1 W=ax\nJ=1 S=0 E=1 W=ab\nJ=2 S=1 E=2 W=zz\nJ=3 S=1 E=2 W=!NULL"
    assert least_lattice_errors(list("abcd"), [first, "J=0 S=0 E=1 W=cd"], list) == 0
    assert least_lattice_errors(list("abcde"), [first, "J=0 S=0 E=1 W=xd"], list) == 2
    assert least_lattice_errors(list("ab"), [], list) == 2
