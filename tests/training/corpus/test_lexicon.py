import pytest

from hmnet import InputError
from hmnet_training.corpus.lexicon import read_lexicon

CLEAN = [("東京", "t o o ky o o"), ("海", "u m i"), ("海", "k a i")]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "words.dic").write_bytes(text.encode())
        return [(entry.term.text, " ".join(entry.phones)) for entry in read_lexicon(tmp_path / "words.dic")]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "東京 t o o ky o o\n海 u m i\n海(2) k a i\n",
        "\ufeff単語,音素\r\n東京,t o o ky o o\r\n,\r\n海,u m i\r\n海,k a i\r\n",
        "辞書 5月版,,\n\nWord,Pronunciation\n東京,t,o,o,ky,o,o\n海,u,m,i,,,\n海,k,a,i,,,",
        '"東京";"t o o ky o o"\n"海";"u,m,i"\n"海";"k a i"\n',
        "見出し語\t発音\n東京\tt o o ky o o\n海\tu m i\n海\tk a i\n",
        "単語　音素列\n東京　t　o　o　ky　o　o\n海　ｕ　ｍ　ｉ\n海　k a i\n",
        "表記，読み\n東京，t o o ky o o\n海、u m i\n海：k a i\n",
    ],
)
def test_a_lexicon_is_the_same_however_it_was_saved(read, text):
    assert read(text) == CLEAN


def test_commas_and_ipa_in_a_plain_lexicon_stay(read):
    assert read("1,000 tʰ aʊ\none w ʌ n\ntwo tʰ uː\n") == [("1,000", "tʰ aʊ"), ("one", "w ʌ n"), ("two", "tʰ uː")]


@pytest.mark.parametrize("line", ["海,", ",u m i", "大 海,u m i"])
def test_a_faulty_row_is_named_with_its_line(read, line):
    with pytest.raises(InputError, match=r"words\.dic, line 5"):
        read(f"単語,音素\n\n空,s o r a\n山,y a m a\n{line}\n")
