import shlex
import shutil

import polars as pl
import pytest
from click.testing import CliRunner

from kafedge.cli import main
from kafedge.data import simulate_fleet, simulate_test_fleet


def invoke(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    test = simulate_test_fleet(8, life=80)
    simulate_fleet(12, life=80).to_frame().write_csv(folder / "train.csv")
    test.to_frame().write_csv(folder / "test.csv")
    pl.DataFrame({"rul": test.truth}).write_csv(folder / "truth.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in ("train train.csv --max-bytes 4K", "export model.kaf"):
            result = invoke(line)
            assert result.exit_code == 0, result.output
    return folder


@pytest.fixture
def folder(prepared, tmp_path, monkeypatch):
    """The working folder, with train.csv, test.csv, truth.csv, model.kaf and model.bin."""
    shutil.copytree(prepared, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder):
    """Run a command that must succeed."""

    def run(line):
        result = invoke(line)
        assert result.exit_code == 0, result.output
        return result

    return run


@pytest.fixture
def refused(folder):
    """Run a command that must be refused briefly and change no file; return its message."""

    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def refused(line):
        before = contents()
        result = invoke(line)
        assert result.exit_code != 0
        assert result.stdout == ""
        assert 1 <= len(result.stderr.splitlines()) <= 2, result.stderr
        assert contents() == before
        return result.stderr

    return refused
