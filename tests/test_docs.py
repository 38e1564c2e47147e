"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from serving import HMNET

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text("utf-8")
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
}
SAMPLE = "samples/hotel.wav"  # examples that use it need nothing else of the reader's


def examples(language):
    return [block for text in PAGES.values() for block in re.findall(f"(?s)```{language}\n(.*?)```", text)]


@pytest.fixture
def _beside_the_sample(tmp_path, monkeypatch):
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("_beside_the_sample")
def test_the_commands_run(server):
    lines = [
        line for block in examples("sh") for line in block.splitlines() if line.startswith("hmnet ") and SAMPLE in line
    ]
    assert len(lines) > 3
    for line in lines:
        _, *arguments = shlex.split(
            line.replace("http://127.0.0.1:8000", server.url).replace(".svg", ".dot"), comments=True
        )
        assert subprocess.check_output([*HMNET, *arguments]) or Path(arguments[-1]).read_bytes(), line


@pytest.mark.usefixtures("_beside_the_sample")
def test_the_python_runs(server, capsys):
    blocks = [block for block in examples("python") if SAMPLE in block]
    assert blocks
    for block in blocks:
        exec(block.replace("http://127.0.0.1:8000", server.url), {})
        assert "予約" in capsys.readouterr().out, block


def test_links_lead_to_files_and_headings():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), (page.name, target)
            headings = [
                re.sub(r"[^\w -]", "", line.lower()).replace(" ", "-")
                for line in re.findall(r"(?m)^#+ (.*)", PAGES.get(path, ""))
            ]
            assert not anchor or anchor in headings, (page.name, target, anchor)


def test_the_readme_links_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
