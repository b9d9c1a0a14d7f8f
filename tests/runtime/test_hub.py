"""Checks downloads from the model hub, against a hub of our own on loopback."""

import hashlib
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from readroom import ModelError
from readroom.language import gguf_files
from readroom.runtime import downloads, fetch, manifest

WEIGHTS = b"GGUF and so on"
REVISION = "a" * 40
SOURCE = manifest.Source(
    path="q8.gguf",
    sha256=hashlib.sha256(WEIGHTS).hexdigest(),
    licence="MIT",
    kind="gguf",
    hub="me/tiny",
    revision=REVISION,
)
PINNED = f"/me/tiny/resolve/{REVISION}/q8.gguf"
MAIN = "/me/tiny/resolve/main/q8.gguf"


class PlainMirror(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.asked.append((self.path, self.headers))
        found = hub.files.get(self.path, 404)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.takes_ranges else 0
        body = b"" if isinstance(found, int) else found[start:]
        self.send_response(found if isinstance(found, int) else 206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/{start + len(body)}")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body if start else body[: hub.breaks_at])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), PlainMirror) as hub:
        hub.files, hub.asked, hub.breaks_at, hub.takes_ranges = {}, [], None, True
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        yield hub
        hub.shutdown()


def fetch_in_a_new_process(folder, **variables):
    """Fetches in a new process, since the library reads its variables when it is imported."""
    code = "import pathlib, sys; from readroom.runtime.fetch import fetch, Source; "
    code += f"print(fetch({SOURCE!r}, pathlib.Path(sys.argv[1])).read_text())"
    env = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name and name != "DO_NOT_TRACK"}
    env |= {"HF_HOME": str(folder / "hf"), "HF_HUB_CACHE": str(folder / "hf/hub"), **variables}
    return subprocess.run([sys.executable, "-c", code, folder / "store"], env=env, capture_output=True, text=True)


def test_every_file_on_the_hub_has_a_revision():
    assert {len(each.revision) for each in manifest.sources().values() if each.hub} == {40}


@pytest.mark.parametrize(
    "files, paths",
    [
        ({PINNED: WEIGHTS, MAIN: b"a later commit"}, {PINNED}),
        ({MAIN: WEIGHTS}, {PINNED, MAIN}),
        ({PINNED: 403, MAIN: WEIGHTS}, {PINNED, MAIN}),
    ],
)
def test_main_is_asked_for_only_where_the_revision_is_missing(files, paths, hub, tmp_path):
    hub.files = files
    assert fetch.fetch(SOURCE, tmp_path).read_bytes() == WEIGHTS
    assert {path for path, _ in hub.asked} == paths and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    "files, cause",
    [
        ({}, r"q8.gguf from huggingface.co/me/tiny \(HTTP 404\). It has no such file"),
        ({PINNED: 401, MAIN: WEIGHTS}, r"HTTP 401.*HF_TOKEN"),
        ({PINNED: 500, MAIN: WEIGHTS}, r"can't download.*500"),
        ({MAIN: b"a later commit"}, "does not have the expected sha256"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(files, cause, hub, tmp_path):
    hub.files = files
    with pytest.raises(ModelError, match=cause):
        fetch.fetch(SOURCE, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_download_that_breaks_off_is_resumed(hub, tmp_path):
    large = os.urandom(1 << 20) * 12  # more than one of the library's chunks
    hub.files, hub.breaks_at = {MAIN: large}, 11 << 20
    downloads.download("me/tiny", "q8.gguf", tmp_path / "q8.gguf")
    assert (tmp_path / "q8.gguf").read_bytes() == large and hub.asked[-1][1]["Range"]


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_only_the_needed_end_of_a_file_is_asked_for(takes_ranges, hub, tmp_path):
    source = replace(SOURCE, tail=manifest.Tail(5, hashlib.sha256(b"so on").hexdigest()))
    hub.files, hub.takes_ranges = {PINNED: WEIGHTS}, takes_ranges
    assert fetch.fetch(source, tmp_path).read_bytes() == b"so on" and hub.asked[-1][1]["Range"] == "bytes=9-"
    hub.files = {}
    assert fetch.fetch(source, tmp_path).read_bytes() == b"so on"


def test_a_token_is_sent_and_no_telemetry(hub, tmp_path):
    hub.files = {PINNED: WEIGHTS}
    assert fetch_in_a_new_process(tmp_path, HF_TOKEN="made-up").stdout.strip() == WEIGHTS.decode()
    assert {(path, headers["Authorization"]) for path, headers in hub.asked} == {(PINNED, "Bearer made-up")}
    told = {part.split("/")[0] for _, headers in hub.asked for part in headers["User-Agent"].split("; ")}
    assert told == {"unknown", "hf_hub", "python"}


def test_offline_mode_asks_nothing_and_uses_the_hubs_own_cache(hub, tmp_path):
    hub.files = {PINNED: WEIGHTS}
    assert "HF_HUB_OFFLINE" in fetch_in_a_new_process(tmp_path, HF_HUB_OFFLINE="1").stderr.splitlines()[-1]
    snapshot = tmp_path / "hf/hub/models--me--tiny/snapshots" / REVISION
    snapshot.mkdir(parents=True)
    (snapshot / "q8.gguf").write_bytes(WEIGHTS)
    assert fetch_in_a_new_process(tmp_path, HF_HUB_OFFLINE="1").stdout.strip() == WEIGHTS.decode() and not hub.asked


def test_a_file_that_the_first_release_cached_is_not_fetched_again(hub, tmp_path):
    (tmp_path / f"{SOURCE.sha256[:12]}-q8.gguf").write_bytes(WEIGHTS)
    assert fetch.fetch(SOURCE, tmp_path).read_bytes() == WEIGHTS and not hub.asked


def test_a_users_gguf_is_fetched_once(hub, tmp_path):
    hub.files = {MAIN: WEIGHTS}
    path = gguf_files.locate("me/tiny/q8.gguf", tmp_path)
    hub.files = {}
    assert gguf_files.locate("me/tiny/q8.gguf", tmp_path) == path == tmp_path / "hub/me/tiny/q8.gguf"
    assert path.read_bytes() == WEIGHTS
