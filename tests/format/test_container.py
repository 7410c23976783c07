import errno
import os
import stat
import struct
import zlib

import pytest

from kafedge import files, load
from kafedge.format.container import pack, unpack

SECTIONS = {"meta": b"hello", "DATA": b"\x01\x02\x03\x04"}
# The example in docs/format.md.
FILE = bytes.fromhex(
    "894b4146 0200 0300 2c000000"
    "6d657461 05000000 68656c6c6f000000"
    "44415441 04000000 01020304"
    "7968c7d9"
)


def resealed(data):
    return data[:-4] + struct.pack("<I", zlib.crc32(data[:-4]))


def test_packs_to_the_documented_bytes():
    assert pack("edge", SECTIONS) == FILE == resealed(FILE)


def test_reads_the_documented_bytes():
    assert (unpack(FILE).kind, unpack(FILE)) == ("edge", SECTIONS)


def test_the_first_of_two_sections_with_one_tag_counts():
    assert unpack(resealed(FILE.replace(b"DATA", b"meta"))) == {"meta": b"hello"}


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (FILE[:2], "cut off"),
        (FILE[:-1], "cut off"),
        (FILE + b"\0", "damaged"),
        (FILE.replace(b"hello", b"jello"), "damaged"),
        (b"unit,time\n1,1\n", "not a kafedge file"),
        (FILE, r"a device model .*, not a trained model"),
        (resealed(FILE[:4] + b"\3\0" + FILE[6:]), "later release"),
        (resealed(FILE[:6] + b"\x63\0" + FILE[8:]), "later release"),
        (resealed(FILE[:8] + b"\xff" * 4 + FILE[12:]), "cut off"),
        (resealed(FILE[:16] + b"\xff" * 4 + FILE[20:]), "not valid"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, data, reason):
    path = tmp_path / "pump.kaf"
    path.write_bytes(data)
    with pytest.raises(ValueError, match=rf"pump\.kaf: .*{reason}"):
        load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"pump\.kaf"):
        load(tmp_path / "pump.kaf")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "pump.kaf"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*pump\.kaf"):
        files.write_atomically(path, b"new")
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_folder_is_blamed_on_the_users_path(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.pump\.kaf"):
        files.write_atomically(tmp_path / "absent" / "pump.kaf", b"new")


def test_writing_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "v1.kaf", tmp_path / "current.kaf"
    target.write_bytes(b"old")
    target.chmod(0o600)
    link.symlink_to(target)
    files.write_atomically(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    files.write_atomically(pipe, b"new")
    assert os.read(reader, 8) == b"new"
    os.close(reader)
