"""Every command refuses a bad file by name, and harms nothing."""

import pytest

USES = [
    ("train {} -o out", "train.csv"),
    ("tune {} -o out", "train.csv"),
    ("demo {}", "train.csv"),
    ("update {} train.csv", "model.kaf"),
    ("update model.kaf {}", "train.csv"),
    ("predict {} test.csv -o out", "model.kaf"),
    ("predict model.kaf {} -o out", "test.csv"),
    ("evaluate {} test.csv --truth truth.csv", "model.kaf"),
    ("evaluate model.kaf {} --truth truth.csv", "test.csv"),
    ("evaluate model.kaf test.csv --truth {}", "truth.csv"),
    ("report {} test.csv -o out", "model.kaf"),
    ("report model.kaf {} -o out", "test.csv"),
    ("inspect {}", "model.kaf"),
    ("inspect {}", "model.bin"),
    ("export {} -o out", "model.kaf"),
    ("replay {} test.csv", "model.bin"),
    ("replay model.bin {}", "test.csv"),
]


@pytest.mark.parametrize("fault", ["missing", "empty", "cut off", "wrong kind", "folder"])
@pytest.mark.parametrize(("line", "good"), USES)
def test_bad_file(line, good, fault, folder, refused):
    (folder / "out").write_text("an earlier result")
    whole, bad = (folder / good).read_bytes(), folder / "faulty"
    if fault == "empty":
        bad.touch()
    elif fault == "cut off":
        bad.write_bytes(whole[: whole.find(b"\n", len(whole) // 2) - 30 * (good != "truth.csv")])
    elif fault == "wrong kind":
        bad.write_bytes((folder / ("model.kaf" if "csv" in good else "test.csv")).read_bytes())
    elif fault == "folder":
        bad.mkdir()
    assert "faulty" in refused(line.format("faulty"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict model.bin test.csv", "model.bin"),
        ("export model.bin -o out", "model.bin"),
        ("replay model.kaf test.csv", "model.kaf"),
        ("evaluate model.kaf test.csv --truth train.csv", "train.csv is not a truth file"),
        ("evaluate model.kaf test.csv", "--truth"),
        ("evaluate model.kaf test.csv --truth truth.csv --all-failed", "--all-failed"),
        ("predict model.kaf test.csv --unit-column serial", "no column 'serial'"),
        ("predict model.kaf test.csv --everything", "--everything"),
        ("predict model.kaf", "DATA"),
        ("predict model.kaf test.csv -o nowhere/out.csv", "no folder nowhere"),
        ("report model.kaf test.csv -o .", "is a folder"),
    ],
)
def test_bad_request(line, message, refused):
    assert message in refused(line)


@pytest.mark.parametrize(
    "line",
    [
        "train train.csv -o train.csv",
        "train . -o train.csv",
        "tune train.csv -o ./train.csv",
        "update model.kaf train.csv -o train.csv",
        "export model.kaf -o model.kaf",
        "predict model.kaf test.csv -o model.kaf",
        "predict model.kaf test.csv -o link.csv",
        "predict model.kaf FD001 -o RUL_FD001.txt",
        "report model.kaf test.csv --truth truth.csv -o truth.csv",
    ],
)
def test_an_output_never_replaces_an_input(line, folder, refused, monkeypatch):
    monkeypatch.setenv("KAFEDGE_DATA", str(folder))
    for name in ("test_FD001.txt", "RUL_FD001.txt"):
        (folder / name).write_text("1\n")
    (folder / "link.csv").symlink_to("test.csv")
    assert "is also an input" in refused(line)
