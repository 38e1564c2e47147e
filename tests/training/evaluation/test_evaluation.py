import json
import re
import shutil
import subprocess

import numpy as np
import pytest

from hmnet_training.corpus.utterance import Utterance
from hmnet_training.evaluation.evaluate import Outcome, evaluate
from hmnet_training.evaluation.scoring import Errors, count_errors, least_lattice_errors
from hmnet_training.evaluation.statistics import Group, compare
from serving import HMNET
from synthetic import HOTEL


def test_sclites_count_can_exceed_the_fewest_edits():
    assert count_errors("abcdef", "xbdefg") == (6, 1, 1, 1, 3)
    assert count_errors("abcde", "xyzab") == (5, 0, 3, 3, 5)


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's sctk")
def test_counts_agree_with_sclite(tmp_path):
    random = np.random.default_rng(0)
    pairs = [[random.choice(list("abcde"), random.integers(side, 14)).tolist() for side in (1, 0)] for _ in range(1000)]
    for side, name in enumerate(("ref", "hyp")):
        (tmp_path / name).write_text("".join(f"{' '.join(pair[side])} (s_{n:04})\n" for n, pair in enumerate(pairs)))
    command = ["sctk", "sclite", "-r", "ref", "trn", "-h", "hyp", "trn", "-i", "spu_id", "-o", "pra", "stdout"]
    scores = re.findall(r"#I\) \d+ (\d+) (\d+) (\d+)", subprocess.check_output(command, cwd=tmp_path, text=True))
    assert [tuple(map(int, row)) for row in scores] == [count_errors(*pair)[1:4] for pair in pairs]


def test_lattice_errors_are_those_of_the_best_path_through_all_segments():
    first = "J=0 S=0 E=1 W=ax\nJ=1 S=0 E=1 W=ab\nJ=2 S=1 E=2 W=zz\nJ=3 S=1 E=2 W=!NULL"
    assert least_lattice_errors(list("abcd"), [first, "J=0 S=0 E=1 W=cd"], list) == 0
    assert least_lattice_errors(list("abcde"), [first, "J=0 S=0 E=1 W=xd"], list) == 2
    assert least_lattice_errors(list("ab"), [], list) == 2


def outcomes(counts):
    return [Outcome(Utterance("", None), None, [], [], Errors(20, count, 0, 0, count), None, 0) for count in counts]


def test_the_interval_is_that_of_a_binomial_where_errors_are_independent():
    group = Group("", outcomes(np.random.default_rng(0).binomial(20, 0.2, 400)))
    margin = 196 * (0.2 * 0.8 / 8000) ** 0.5
    assert group.interval == pytest.approx((group.errors.percent - margin, group.errors.percent + margin), abs=0.15)


def test_pairing_finds_a_small_steady_gain_and_no_chance_one():
    counts = np.random.default_rng(0).integers(1, 15, 60)
    steady = compare(outcomes(counts - (np.arange(60) < 12)), outcomes(counts))
    assert (steady.difference, steady.better, steady.worse) == (-1, 12, 0)
    assert steady.p_value < 0.01
    assert compare(outcomes(counts), outcomes(counts[::-1])).p_value == 1


def test_the_report_shows_users_text_as_text(corpus, tmp_path):
    rows = [f"{corpus}/{n}.wav\t<script>{n}\t<b>{n}\t{'mf'[n % 2]}\t東京に行きたいです" for n in range(4)]
    (tmp_path / "test.tsv").write_text(
        "\n".join(["audio\tid\tspeaker\tgender\ttext", *rows, f"{corpus}/0.wav\t\t\t\t**"]), "utf-8"
    )
    command = [*HMNET, "evaluate", "test.tsv", "--json", "--report", "r.html", "--against", "ja-hmnet"]
    summary = json.loads(subprocess.check_output(command, cwd=tmp_path))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (summary["utterances"], summary["skipped"]) == (4, 1)
    assert f"<b>{summary['error_percent']:.1f}</b>" in page
    assert f"<b>{summary['against_error_percent']:.1f}</b>" in page
    assert "<script" not in page
    assert all(
        text in page for text in ("&lt;script&gt;3", "&lt;b&gt;0", "Morae per second", "Paired", 'class="pair wrong"')
    )


def test_added_words_are_given_as_to_recognize(gaussian, hotel_wav):
    speech = [Utterance("a", hotel_wav, HOTEL.replace("この", "此の"))]
    assert [evaluate(gaussian, speech, words=words).errors.edits for words in ([], ["此の,コノ,9"])] == [1, 0]
