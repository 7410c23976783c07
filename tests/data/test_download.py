"""The download, against a server on loopback."""

import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import pytest

from kafedge.data import read_fleet
from kafedge.data.datasets import cmapss, download


def zipped(files):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


TABLE = "".join(f"{unit} {cycle}{' 0.5' * 24}\n" for unit in (1, 2) for cycle in (1, 2))
FLAT = zipped(
    {
        name: "7\n8\n" if name.startswith("RUL") else TABLE
        for subset in cmapss.SUBSETS
        for name in cmapss.file_names(subset)
    }
)
NESTED = zipped({"folder/inner.zip": FLAT})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = {"/flat": FLAT, "/nested": NESTED, "/altered": FLAT + b"!", "/cut": FLAT}
        self.send_response(200 if self.path in body else 302 if self.path == "/moved" else 404)
        self.send_header("Location", "/flat")
        content = body.get(self.path, b"")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:100] if self.path == "/cut" else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Point the two mirrors at these paths, and return the list of requests."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests = []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("KAFEDGE_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(cmapss, "_cache", lambda: tmp_path / "cache")
    monkeypatch.setattr(download, "MIRRORS", ())

    def mirrors(first, second):
        root = f"http://127.0.0.1:{server.server_port}"
        download.MIRRORS = (
            download.Mirror(root + first, hashlib.sha256(FLAT).hexdigest()),
            download.Mirror(root + second, hashlib.sha256(NESTED).hexdigest(), "folder/inner.zip"),
        )
        return server.requests

    yield mirrors
    server.shutdown()
    server.server_close()


def test_one_download_serves_every_name(serve, capsys):
    requests = serve("/moved", "/nested")
    assert read_fleet("FD001").n_rows == 4
    assert read_fleet("FD004", split="test").truth.tolist() == [7, 8]
    assert requests == ["/moved", "/flat"]
    printed = capsys.readouterr()
    assert (printed.out, printed.err) == ("", "Downloading C-MAPSS from 127.0.0.1\n")


@pytest.mark.parametrize("first", ["/gone", "/altered", "/cut"])
def test_the_second_mirror_steps_in(first, serve):
    requests = serve(first, "/nested")
    assert read_fleet("FD002").n_units == 2
    assert requests == [first, "/nested"]


def test_failure_says_how_to_use_a_local_copy_and_caches_nothing(serve, tmp_path):
    serve("/gone", "/altered")
    with pytest.raises(OSError, match=r"(?s)train_FD001.*Not Found.*checksum.*KAFEDGE_DATA"):
        read_fleet("FD001")
    assert not (tmp_path / "cache").exists()


def test_a_local_copy_needs_no_request(serve, tmp_path, monkeypatch):
    requests = serve("/flat", "/nested")
    (tmp_path / "train_FD003.txt").write_text(TABLE)
    monkeypatch.setenv("KAFEDGE_DATA", str(tmp_path))
    assert read_fleet("FD003").n_rows == 4
    assert requests == []
