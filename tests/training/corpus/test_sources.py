import shutil

import numpy as np
import pytest
import soundfile
from praatio import textgrid

from hmnet import InputError
from hmnet.formats import WRITERS, RecordingInfo
from hmnet_training.corpus.labels import in_own_phones
from hmnet_training.corpus.markers import unusable, without_markers
from hmnet_training.corpus.sources import read_source
from hmnet_training.corpus.utterance import Utterance
from synthetic import HOTEL, RATE, say


@pytest.fixture
def folder(tmp_path, hotel_wav):
    def write(**files):
        for name, content in files.items():
            path = tmp_path / name.replace("__", "/").replace("_dot_", ".")
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(hotel_wav, path) if content is None else path.write_text(content, "utf-8")
        return tmp_path

    return write


def grid(path, **tiers):
    made = textgrid.Textgrid()
    for name, intervals in tiers.items():
        made.addTier(textgrid.IntervalTier(name, intervals, 0, 60))
    made.save(str(path), "short_textgrid", includeBlankSpaces=True)


def test_a_kaldi_directory_gives_segments_speakers_and_genders(folder):
    files = {
        "wav_dot_scp": "r audio/a b.wav\n",
        "segments": "u r 0.5 1.5\nv r 1.5 -1\n",
        "text": "u one two\r\nv\tthree\r\n",
    }
    files |= {"utt2spk": "u s\nv s\n", "spk2gender": "s f\n"}
    root = folder(**{"audio__a b_dot_wav": None}, **{f"data__train__{name}": text for name, text in files.items()})
    first, second = read_source(root / "data/train")
    assert (first.id, first.text, first.speaker, first.gender, second.end) == ("u", "one two", "s", "female", None)
    assert np.array_equal(first.samples()[0] * 32768, say(HOTEL)[RATE // 2 :][:RATE])


def test_a_command_in_wav_scp_is_refused_not_run(folder, tmp_path):
    with pytest.raises(InputError, match=r"(?s)wav.scp, line 1: this is a command.*text, line 2: b has no audio"):
        read_source(folder(wav_dot_scp=f"a touch {tmp_path}/ran |\n", text="a yes\nb no\n"))
    assert not (tmp_path / "ran").exists()


def test_common_voice_is_read_as_a_folder_or_as_a_table(folder):
    table = (
        'client_id\tpath\tsentence_id\tsentence\tup_votes\tgender\nc1\ta.wav\tx\t"Yes, he said\t2\tfemale_feminine\n'
    )
    root = folder(clips__a_dot_wav=None, train_dot_tsv=table)
    [utterance] = read_source(root)
    assert (utterance.text, utterance.speaker, utterance.gender) == ('"Yes, he said', "c1", "female")
    assert read_source(root / "train.tsv") == [utterance]


def test_the_reports_list_finds_each_turn_of_its_side(folder):
    files = {f"SPH__WAV__JAPANESE__TAC1__TAC1.00{turn}.16k": "\0" * 64000 for turn in ("10.A", "20.B")}
    files["SPH__TRS__JAPANESE__TAC1__TAC1.0010.A.TRS"] = (
        "560.00 f,u 760.00\n760.00 - 1000.00\n1000.00 a 1100.00\n#\n#\n"
    )
    files["INFO__etc__S1.ascii"] = "TAC1 JTEXT ENV JMOR WAV TRS X MABCD 64db-18db 1995. .... 16 A CUSTOMER\n"
    [turn] = read_source(folder(**files) / "INFO/etc/S1.ascii")
    assert (turn.speaker, turn.gender, turn.phones) == ("MABCD", "male", ("-", "h", "u", "-", "a"))
    assert turn.times == pytest.approx([0, 0.56, 0.66, 0.76, 1, 1.1])
    assert len(turn.samples()[0]) == 32000


@pytest.mark.parametrize(
    "labels",
    [
        "0 0.1 silB\n0.1 0.3 ky\n0.3 0.5 o:\n0.5 0.6 N\n0.6 0.9 silE\n",
        "0 1000000 xx^xx-sil+ky=o\n1000000 3000000 xx^sil-ky+o=o/A:-1+2\n"
        "3000000 4000000 a-o+o\n4000000 5000000 o\n5000000 6000000 N\n",
    ],
)
def test_other_toolkits_labels_become_our_phones_with_their_times(folder, labels):
    [utterance] = read_source(folder(a_dot_wav=None, a_dot_LAB=labels))
    own = in_own_phones(utterance, "ja")
    assert own.phones == ("-", "k", "j", "o", "o", "ng")
    assert own.times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6])


def test_a_textgrids_tiers_are_speakers_and_its_intervals_utterances(folder, tmp_path):
    grid(folder(a_dot_wav=None) / "a.TextGrid", A=[(0.1, 1, "yes please")], B=[(1, 2, "no")])
    assert [(u.speaker, u.text, u.start, u.end) for u in read_source(tmp_path)] == [
        ("A", "yes please", 0.1, 1),
        ("B", "no", 1, 2),
    ]


def test_a_long_textgrid_is_cut_at_its_pauses_and_shows_its_pronunciations(folder, tmp_path):
    words, phones = (
        [(1, 2, "go"), (2.5, 3, "a"), (30, 31, "go")],
        [(1, 1.4, "G"), (1.4, 2, "OW"), (2.5, 3, "AH"), (30, 31, "G")],
    )
    grid(folder(a_dot_wav=None) / "a.TextGrid", words=words, phones=phones)
    first, second = read_source(tmp_path)
    assert (first.text, first.phones, second.text, second.start) == ("go a", ("-", "G", "OW", "-", "AH"), "go", 29.75)
    assert first.pronunciations == (("go", ("G", "OW")), ("a", ("AH",)))


def test_our_own_textgrids_read_back(folder, tmp_path, gaussian, hotel_wav):
    aligned = gaussian.align(hotel_wav, HOTEL)
    [utterance] = read_source(
        folder(
            a_dot_wav=None,
            a_dot_TextGrid=WRITERS["textgrid"].write(aligned, RecordingInfo("a", gaussian.model.writing)),
        )
    )
    assert utterance.text == HOTEL
    assert utterance.start + utterance.times[-1] == pytest.approx(aligned.words[-1].end)


def test_a_folders_problems_are_all_named(folder):
    files = {f"{name}_dot_wav": None for name in "abcd"}
    with pytest.raises(InputError, match=r"(?s)a.wav has no.*b.TextGrid is not.*c.TRS, line 1.*d.lab, line 3"):
        read_source(folder(**files, b_dot_TextGrid="hello", c_dot_TRS="1 a\n", d_dot_lab="0 1 a\n1 2 b\n2 c\n"))


@pytest.mark.parametrize(
    ("text", "trained", "scored"),
    [
        ("[spk] one two [sta]", True, True),
        ("one [int] two", False, True),
        ("[fil] one two", False, True),
        ("one two~", False, False),
        ("*one two", False, False),
        ("one ** two", False, False),
    ],
)
def test_markers_are_treated_as_in_speechdat(text, trained, scored):
    utterance = Utterance("a", None, text)
    assert (not unusable(utterance, training=True), not unusable(utterance, training=False)) == (trained, scored)
    assert not scored or without_markers(utterance).text == "one two"


def test_a_fifth_column_of_segments_and_a_manifests_channel_choose_the_channel(folder, tmp_path):
    left = say(HOTEL)
    soundfile.write(tmp_path / "call.wav", np.stack([left, left[::-1]], axis=1), RATE)
    folder(
        wav_dot_scp="r call.wav\n",
        segments="u r 0 -1 0\nv r 0 -1.00 1\n",
        text="u one\nv two\n",
        m_dot_tsv="audio\ttext\tchannel\ncall.wav\tone\t0\ncall.wav\ttwo\t1\n",
    )
    for source in (tmp_path, tmp_path / "m.tsv"):
        first, second = read_source(source)
        assert first.id != second.id
        assert np.array_equal(first.samples()[0] * 32768, left)
        assert np.array_equal(second.samples()[0] * 32768, left[::-1])
    with pytest.raises(InputError, match=r"segments, line 1: a channel must be a number"):
        read_source(folder(segments="u r 0 1 A\nv r 0 1 1\n"))


def test_common_voices_spontaneous_speech_is_read_as_a_folder_or_as_a_table(folder):
    rows = [
        "client_id\taudio_id\taudio_file\tprompt\ttranscription\tgender\tsplit",
        "c1\t1\ta.wav\tWhy?\twell [disfluency] because\tfemale\ttrain",
        "c2\t2\ta.wav\tWhy?\tno reason\t\ttest",
        "c3\t3\ta.wav\tWhy?\tnot validated\t\t",
        "c4\t4\ta.wav\tWhy?\t\t\t",
    ]
    root = folder(audios__a_dot_wav=None, **{"ss-corpus-en.tsv": "\n".join(rows)})
    [utterance] = read_source(root)
    assert (without_markers(utterance).text, utterance.speaker, utterance.gender) == ("well because", "c1", "female")
    assert [utterance.speaker for utterance in read_source(root / "ss-corpus-en.tsv")] == ["c1", "c2", "c3"]
