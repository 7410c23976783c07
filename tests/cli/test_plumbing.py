"""Full disks, signals, odd terminals and second writers lose nothing."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from kafedge import files

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals, limits and owners")
KAFEDGE = f"'{sys.executable}' -m kafedge"


def shell(line, **environment):
    return subprocess.run(
        line, shell=True, capture_output=True, env={**os.environ, **environment}, timeout=120
    )


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_is_an_error(unbuffered, folder):
    line = f"ulimit -f 4; {KAFEDGE} predict model.kaf test.csv --all-readings > out.csv"
    done = shell(line, PYTHONUNBUFFERED=unbuffered, PYTHONDONTWRITEBYTECODE="1")
    assert done.returncode == 1
    assert done.stderr.decode().splitlines()[-1].endswith("File too large")
    assert b"Exception" not in done.stderr


def test_a_closed_stdout_is_refused(folder):
    done = shell(f"{KAFEDGE} predict model.kaf test.csv >&-")
    assert (done.returncode, done.stderr) == (
        1,
        b"Error: stdout is closed, so results would be lost\n",
    )


def test_sigterm_leaves_the_old_file_and_no_draft(folder):
    (folder / "out.csv").write_text("earlier")
    before = set(folder.iterdir())
    done = python(
        "import os, signal, kafedge.cli\n"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)\n"
        "kafedge.cli.main('predict model.kaf test.csv -o out.csv'.split())"
    )
    assert done.returncode == 128 + signal.SIGTERM
    assert (set(folder.iterdir()), (folder / "out.csv").read_text()) == (before, "earlier")


def test_a_replaced_file_keeps_its_owner_and_mode(tmp_path):
    path = tmp_path / "model.kaf"
    path.touch(0o640)
    is_root = os.geteuid() == 0
    owner = (1234, 5678) if is_root else (os.getuid(), max(os.getgid(), *os.getgroups(), 0))
    os.chown(path, *owner)
    files.write_atomically(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (*owner, 0o640)


def test_escape_codes_are_spelled_out(folder, run, refused):
    table = pl.read_csv("test.csv").with_columns(unit=pl.format("\x1b[2J\x9b{}", "unit"))
    table.write_csv("odd.csv")
    assert run("predict model.kaf odd.csv").stdout.splitlines()[1].startswith(r"\x1b[2J\x9b1,")
    assert r"\x1b[2J" in refused("predict model.kaf '\x1b[2J.csv'")


def test_output_survives_a_narrow_encoding(folder):
    pl.read_csv("train.csv").rename({"vibration": "Δp"}).write_csv("greek.csv")
    done = shell(f"{KAFEDGE} train greek.csv --max-bytes 4K", PYTHONIOENCODING="cp1252")
    assert done.returncode == 0, done.stderr
    assert rb"\u0394p" in done.stdout


def test_a_lock_holds_across_processes_and_threads_and_leaves_nothing(tmp_path):
    path = tmp_path / "count"
    path.write_text("0")
    code = (
        f"import pathlib, kafedge.files as files\npath = pathlib.Path({str(path)!r})\n"
        "for _ in range(40):\n"
        "    with files.locked(path):\n"
        "        files.write_atomically(path, b'%d' % (int(path.read_text()) + 1))"
    )
    with ThreadPoolExecutor(4) as pool:
        jobs = [pool.submit(python, code) for _ in range(2)]
        jobs += [pool.submit(exec, code, {}) for _ in range(2)]
    assert [job.exception() for job in jobs] == [None] * 4
    assert (path.read_text(), list(tmp_path.iterdir())) == ("160", [path])


@pytest.mark.parametrize(
    ("before", "outcome"),
    [("", "8"), ("kafedge.read_fleet('test.csv')", "spawn"), ("pl.read_csv('test.csv')", "spawn")],
)
def test_a_forked_worker_reads_or_names_spawn(before, outcome, folder):
    done = python(
        f"import multiprocessing, kafedge, polars as pl\n{before}\n"
        "def work(): print(kafedge.read_fleet('test.csv').n_units)\n"
        "multiprocessing.get_context('fork').Process(target=work).start()"
    )
    assert outcome in (done.stdout or done.stderr)
