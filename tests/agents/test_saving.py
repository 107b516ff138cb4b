"""`writing`, the one way in which a file is written."""

import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from bandit_agents.saving import check_writable, writing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")


def write(path, contents=b"new"):
    with writing(path) as file:
        file.write(contents)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    return path


def test_ctrl_c_keeps_the_old_file_and_leaves_no_draft(old):
    with pytest.raises(KeyboardInterrupt), writing(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


def test_a_disk_that_is_full_at_the_end_keeps_the_old_file(old, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"Cannot write to .*file: No space") as raised:
        write(old)
    assert raised.value.errno == errno.ENOSPC
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


@posix_only
def test_of_two_writers_at_once_the_last_to_finish_wins_whole(old):
    with writing(old) as first:
        first.write(b"a" * 100_000)
        write(old, b"b" * 200_000)
        assert old.read_bytes() == b"b" * 200_000
        first.write(b"a")
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"a" * 100_001, [old])


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_the_mode_is_kept_and_the_draft_is_private(old, mode):
    old.chmod(mode)
    with writing(old):
        (draft,) = set(old.parent.iterdir()) - {old}
        assert mode_of(draft) & 0o077 == 0
    assert mode_of(old) == mode


@posix_only
def test_a_new_file_follows_the_umask(tmp_path):
    earlier = os.umask(0o027)
    try:
        write(tmp_path / "new")
    finally:
        os.umask(earlier)
    assert mode_of(tmp_path / "new") == 0o640


@posix_only
def test_a_symbolic_link_leads_to_the_new_contents_and_a_hard_link_keeps_the_old(old, tmp_path):
    (link := tmp_path / "link").symlink_to(old.name)
    (backup := tmp_path / "backup").hardlink_to(old)
    write(link)
    assert (link.is_symlink(), old.read_bytes(), backup.read_bytes()) == (True, b"new", b"old")
    old.unlink()
    write(link, b"again")
    assert (link.is_symlink(), old.read_bytes()) == (True, b"again")


@posix_only
def test_the_longest_name(tmp_path):
    write(path := tmp_path / ("x" * 255))
    assert path.read_bytes() == b"new"


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    if os.access(old, os.W_OK):
        pytest.skip("root may write to any file")
    for attempt in (write, check_writable):
        with pytest.raises(PermissionError, match="Cannot write"):
            attempt(old)
    assert old.read_bytes() == b"old"


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
def test_the_owner_is_kept(old):
    os.chown(old, 1234, 5678)
    write(old)
    assert (old.stat().st_uid, old.stat().st_gid) == (1234, 5678)


@posix_only
@pytest.mark.parametrize("name", [".", "gone/file", "gone/../file", "file/inside"])
@pytest.mark.parametrize("attempt", [write, check_writable])
def test_a_path_that_leads_to_no_file_is_refused(old, name, attempt):
    with pytest.raises(OSError, match="Cannot write"):
        attempt(old.parent / name)
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_writable(pipe)  # it must not wait for a reader
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_bytes)
        write(pipe)
    assert (read.result(), pipe.is_fifo()) == (b"new", True)


@posix_only
def test_a_log_that_stdout_appends_to_is_not_replaced(old):
    code = "from bandit_agents.saving import writing\n"
    code += "with writing('/dev/stdout') as file: file.write(b' new')"
    with old.open("ab") as log:
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert old.read_bytes() == b"old new"
