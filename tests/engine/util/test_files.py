import errno
import os
import stat

import pytest

from hmnet._util.files import whole_file, write_whole
from hmnet.errors import HmnetError


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "a.txt"
    with whole_file(path) as file:
        file.write(b"text")
        assert not path.exists()
    assert path.read_bytes() == b"text"
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "a.txt"
    write_whole(path, "古い")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HmnetError, match=r"cannot write .*a\.txt: No space left"):
        write_whole(path, "新しい")
    assert path.read_text("utf-8") == "古い"
    assert list(tmp_path.iterdir()) == [path]


def test_a_private_file_is_for_its_owner_and_another_keeps_its_mode(tmp_path):
    path = tmp_path / "a"
    path.touch()
    path.chmod(0o640)
    write_whole(path, b"1")
    assert mode(path) == 0o640
    write_whole(path, b"2", private=True)
    assert mode(path) == 0o600


def test_links_and_pipes_are_written_through(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "target")
    write_whole(link, b"1")
    assert link.is_symlink()
    assert (tmp_path / "target").read_bytes() == b"1"

    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_whole(pipe, b"2")
    assert os.read(reader, 8) == b"2"
    os.close(reader)
