import os

import pytest

import dpm
from dpm.io.files import atomic_write


@pytest.mark.posix
def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "private").touch(0o600)
    with atomic_write(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    (path := tmp_path / "file").write_bytes(b"old")
    with pytest.raises(TypeError), atomic_write(path) as file:
        file.writelines([b"new", None])
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("make", ["mkdir", pytest.param("mkfifo", marks=pytest.mark.posix)])
def test_only_a_file_is_replaced(tmp_path, make):
    getattr(os, make)(path := tmp_path / "taken")
    with pytest.raises(dpm.InputError, match=r"taken: .* not a file"), atomic_write(path):
        pass


@pytest.mark.posix
def test_a_read_only_file_is_respected_and_a_link_is_written_through(tmp_path):
    (path := tmp_path / "file").touch(0o444)
    (link := tmp_path / "link").symlink_to(path)
    with pytest.raises(dpm.InputError, match="read-only"), atomic_write(link):
        pass
    path.chmod(0o640)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_bytes()) == (True, b"new")


@pytest.mark.posix
def test_a_link_to_itself_is_refused(tmp_path):
    (link := tmp_path / "link").symlink_to(link)
    with pytest.raises(dpm.InputError, match="back to itself"), atomic_write(link):
        pass
