"""Checks downloads through pip, npm and jsDelivr, each against a server of our own on loopback."""

import hashlib
import io
import json
import os
import shutil
import sys
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from readroom import ModelError
from readroom.runtime import compiler, fetch, manifest
from readroom.runtime.downloads import Unreachable
from readroom.runtime.manifest import ByteRange, RemoteFile, Source
from readroom.runtime.store import Store

FIRST = b"the first file"
SECOND = b"the second file"
PACKED = b"head" + SECOND + b"tail"
IN_NPM = {
    "npm": "@maker/nets@1.0.0",
    "path": "packed.data",
    "byte_range": ByteRange(4, len(SECOND)),
    "sha256": hashlib.sha256(SECOND).hexdigest(),
}
WHEEL_ONLY = Source(
    wheel="nets==1.0", path="nets/a.tflite", sha256=hashlib.sha256(FIRST).hexdigest(), licence="MIT", kind="tflite"
)
NPM_ONLY = Source(**IN_NPM, licence="MIT", kind="tflite")
BOTH = replace(WHEEL_ONLY, second=RemoteFile(**IN_NPM))
INDEX = "/simple/nets/"
WHEEL = "/nets-1.0-py3-none-any.whl"
LISTING = "/npm/@maker/nets"
TARBALL = "/npm/nets-1.0.0.tgz"
ON_CDN = "/cdn/@maker/nets@1.0.0/packed.data"


def wheel():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("nets/a.tflite", FIRST)
        archive.writestr("nets-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: nets\nVersion: 1.0\n")
        archive.writestr("nets-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    return content.getvalue()


def tarball():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in {
            "package.json": b'{"name": "@maker/nets", "version": "1.0.0"}',
            "packed.data": PACKED,
        }.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


class Mirror(BaseHTTPRequestHandler):
    """Serves `server.files`, in which a number is an HTTP status."""

    def do_GET(self):
        path = unquote(self.path)
        self.server.asked.append(path)
        found = self.server.files.get(path, 404)
        body = b"" if isinstance(found, int) else found
        self.send_response(found if isinstance(found, int) else 200)
        self.send_header("Content-Type", "text/html" if path == INDEX else "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.breaks_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves one wheel and one npm package, and is the only server that pip, npm and readroom know of."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        release = {"name": "@maker/nets", "version": "1.0.0", "dist": {"tarball": url + TARBALL}}
        server.asked, server.breaks_at = [], None
        server.files = {
            INDEX: f'<!DOCTYPE html><a href="{WHEEL}">{WHEEL[1:]}</a>'.encode(),
            WHEEL: wheel(),
            LISTING: json.dumps({"name": "@maker/nets", "versions": {"1.0.0": release}}).encode(),
            TARBALL: tarball(),
            ON_CDN: PACKED,
        }
        for name in [name for name in os.environ if name.upper().startswith(("PIP_", "NPM_CONFIG_"))]:
            monkeypatch.delenv(name)
        variables = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": f"{url}/simple", "PIP_NO_CACHE_DIR": "1"}
        variables |= {"npm_config_registry": f"{url}/npm/", "npm_config_cache": str(tmp_path / "npm")}
        for name, value in (variables | {"READROOM_NPM_CDN": f"{url}/cdn", "no_proxy": "127.0.0.1"}).items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def empty_path(tmp_path, monkeypatch):
    """Makes an empty folder the whole PATH, so that there is neither npm nor pip."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return tmp_path / "bin"


def test_the_users_rules_for_installing_do_not_stop_a_download(mirror, tmp_path, monkeypatch):
    (tmp_path / "constraints.txt").write_text("nets==2.0\n")
    monkeypatch.setenv("PIP_CONSTRAINT", str(tmp_path / "constraints.txt"))
    monkeypatch.setenv("PIP_REQUIRE_HASHES", "1")
    assert fetch.fetch(BOTH, tmp_path).read_bytes() == FIRST and mirror.asked == [INDEX, WHEEL]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({INDEX: 403}, r"refuses it \(HTTP 403\)"),
        ({WHEEL: 403}, r"refuses it \(HTTP 403\)"),
        ({INDEX: 404}, r"does not have it \(HTTP 404\)"),
        ({INDEX: b"<!DOCTYPE html>"}, r"does not have it \(no such release\)"),
    ],
)
def test_pips_answer_is_not_taken_for_a_missing_network(files, cause, mirror, tmp_path):
    mirror.files |= files
    with pytest.raises(ModelError, match=cause) as caught:
        fetch.fetch(WHEEL_ONLY, tmp_path)
    assert "needs the network" not in str(caught.value) and not isinstance(caught.value, Unreachable)


def test_with_no_server_it_says_that_the_network_is_needed(mirror, empty_path, tmp_path):
    mirror.shutdown()
    mirror.server_close()
    with pytest.raises(Unreachable, match=r"nets==1\.0.*needs the network.*second source.*needs the network"):
        fetch.fetch(BOTH, tmp_path)


@pytest.mark.needs("npm")
def test_a_withdrawn_wheel_gives_way_to_npm_and_is_not_asked_for_again(mirror, tmp_path):
    mirror.files[INDEX] = 404
    assert fetch.fetch(BOTH, tmp_path).read_bytes() == SECOND and mirror.asked[-1] == TARBALL
    mirror.asked.clear()
    assert fetch.fetch(BOTH, tmp_path).read_bytes() == SECOND and not mirror.asked


@pytest.mark.needs("npm")
@pytest.mark.parametrize(("status", "cause"), [(403, "refuses it"), (404, "does not have it")])
def test_npms_answer_is_named_and_final(status, cause, mirror, tmp_path):
    mirror.files[LISTING] = status
    with pytest.raises(ModelError, match=rf"{cause} \(HTTP {status}\)"):
        fetch.fetch(NPM_ONLY, tmp_path)
    assert ON_CDN not in mirror.asked


def test_without_npm_the_same_file_comes_from_the_cdn(mirror, empty_path, tmp_path):
    assert fetch.fetch(NPM_ONLY, tmp_path).read_bytes() == SECOND and mirror.asked == [ON_CDN]


@pytest.mark.skipif(sys.platform == "win32", reason="its program is a shell script")
def test_an_npm_that_has_no_node_counts_as_none(mirror, empty_path, tmp_path):
    (empty_path / "npm").write_text("#!/bin/sh\nnode npm-cli.js\n")
    (empty_path / "npm").chmod(0o755)
    assert fetch.fetch(NPM_ONLY, tmp_path).read_bytes() == SECOND


@pytest.mark.parametrize(
    ("content", "breaks_at", "cause"),
    [
        (PACKED.replace(b"second", b"forged"), None, "does not have the expected sha256"),
        (PACKED, 8, "broke off"),
        (403, None, r"refuses it \(HTTP 403\)"),
        (404, None, r"does not have it \(HTTP 404\)"),
        (503, None, "Try again later"),
    ],
)
def test_a_failure_of_the_cdn_names_its_cause_and_leaves_nothing(
    content, breaks_at, cause, mirror, empty_path, tmp_path
):
    mirror.files[ON_CDN], mirror.breaks_at = content, breaks_at
    with pytest.raises(ModelError, match=cause):
        fetch.fetch(NPM_ONLY, tmp_path / "originals")
    assert not list(tmp_path.glob("originals/*"))


@pytest.mark.skipif(sys.platform == "win32", reason="its programs are shell scripts")
@pytest.mark.parametrize(("name", "is_frozen"), [("kiosk", True), ("python-kiosk", True), ("uwsgi", False)])
def test_an_application_is_never_started_again_for_pip(name, is_frozen, mirror, empty_path, tmp_path, monkeypatch):
    application = tmp_path / name
    application.write_text(f"#!/bin/sh\n: > {tmp_path}/started\n")
    application.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(application))
    monkeypatch.setattr(sys, "frozen", is_frozen, raising=False)
    with pytest.raises(ModelError, match="has no pip"):
        fetch.fetch(WHEEL_ONLY, tmp_path)
    assert fetch.fetch(BOTH, tmp_path).read_bytes() == SECOND and not (tmp_path / "started").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="its program is a shell script")
def test_a_frozen_application_uses_the_pip_on_the_path(mirror, empty_path, tmp_path, monkeypatch):
    (empty_path / "pip").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m pip "$@"\n')
    (empty_path / "pip").chmod(0o755)
    monkeypatch.setattr(sys, "executable", shutil.which("false", path=os.defpath))
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert fetch.fetch(WHEEL_ONLY, tmp_path).read_bytes() == FIRST


def test_each_vision_network_has_a_second_source_or_can_be_done_without():
    vision = [source for source in manifest.sources().values() if source.kind == "tflite"]
    assert all(source.second or source.without for source in vision)


@pytest.mark.needs("npm")
@pytest.mark.parametrize("name", [name for name, source in manifest.sources().items() if source.second])
def test_a_second_source_compiles_to_the_same_graph(name, tmp_path_factory):
    """So the calibration holds for it, and the store needs only one name for what it compiles."""
    source = manifest.sources()[name]
    second = Source(**vars(source.second), licence=source.licence, kind=source.kind)
    original = fetch.fetch(second, tmp_path_factory.getbasetemp() / "second sources")
    assert compiler.convert(source, original) == compiler.convert(source, Store().original(name))
