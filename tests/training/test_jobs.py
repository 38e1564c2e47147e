import errno
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import hmnet_training
from hmnet import HmnetError
from hmnet_training.jobs import Workspace

RUN_A_STEP = """
import logging, pathlib, sys
sys.path.insert(0, ".")
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message)s")
from hmnet_training.jobs import Workspace
from hmnet_training.step import answer
work = Workspace(pathlib.Path("work"))
print(work.step(answer), work.folder_for(answer).name)
"""


def test_a_step_is_repeated_when_code_that_it_imports_changes_and_only_then(tmp_path):
    package = shutil.copytree(Path(hmnet_training.__file__).parent, tmp_path / "hmnet_training")
    (package / "step.py").write_text("def answer():\n    from hmnet_training.near import VALUE\n    return VALUE")
    (package / "near.py").write_text("from .far import VALUE")

    def run(**files):
        for name, source in files.items():
            (package / f"{name}.py").write_text(source)
        output = subprocess.check_output([sys.executable, "-B", "-c", RUN_A_STEP], cwd=tmp_path, text=True)
        *log, value, folder = output.split()
        return bool(log), value, folder

    ran, value, folder = run(far="VALUE = 1")
    assert (ran, value) == (True, "1")
    assert run(unrelated="VALUE = 5") == (False, "1", folder)
    ran, value, new_folder = run(far="VALUE = 2")
    assert (ran, value) == (True, "2")
    assert new_folder != folder


def test_only_its_owner_can_read_a_work_folder(tmp_path):
    (tmp_path / "old" / "data").mkdir(0o755, parents=True)
    Workspace(tmp_path / "new")
    Workspace(tmp_path / "old")
    for folder in ("new", "old/data", "old/steps"):
        assert stat.S_IMODE((tmp_path / folder).stat().st_mode) == 0o700


def fill_the_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_is_named_and_leaves_no_step(tmp_path):
    with pytest.raises(HmnetError, match=r"cannot write in .*No space left"):
        Workspace(tmp_path).step(fill_the_disk)
    assert not list((tmp_path / "steps").iterdir())
