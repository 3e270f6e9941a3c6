import gzip
import io
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mrlib.datasets import DataError, generated_web, has_simplewiki, simplewiki, wikipedia

HISTORY = b"""% asym dynamic
% 7 3 3
1 2 +1 100
1\t3\t+1\t101
1 3 -1\t102
3 3 +1 103
2 1 +1 104
2 1 -1 105
2 1 +1 106
"""
STANDING = [[1, 2], [2, 1], [3, 3]]


def archive(history, name="out.link-dynamic-simplewiki"):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:bz2", compresslevel=1) as tar:
        for base, content in [("README.link-dynamic-simplewiki", b"About"), (name, history)]:
            member = tarfile.TarInfo(f"link-dynamic-simplewiki/{base}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


WHOLE = archive(HISTORY)


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.visits += 1
        self.send_response(site.status)
        if site.length:
            self.send_header("Content-Length", site.length)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(site.body)
            while site.then is not None and not site.closing.wait(0.01):
                self.wfile.write(site.then)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def site(monkeypatch, tmp_path):
    """A stand-in for KONECT on this machine, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        vars(server).update(status=200, body=WHOLE, length=None, then=None, visits=0)
        server.closing = threading.Event()
        monkeypatch.setenv("MRLIB_SIMPLEWIKI_URL", f"http://127.0.0.1:{server.server_port}/w")
        monkeypatch.setenv("MRLIB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MRLIB_OFFLINE", raising=False)
        monkeypatch.setattr(wikipedia, "FILES", tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


def test_a_whole_archive_is_downloaded_once(site, tmp_path, monkeypatch):
    web = generated_web()
    events = web.assign(change="+1", time=9).to_csv(sep=" ", header=False, index=False)
    site.body = archive(f"% asym\n1 1 +1 8\n{events}1 1 -1 10\n".encode())
    site.length = len(site.body)
    assert not has_simplewiki()
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    code = "import mrlib as mr; print(len(mr.datasets.simplewiki()))"
    first = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert int(first.stdout) == 746_086
    assert b"100%" in first.stderr
    assert has_simplewiki()
    assert simplewiki().equals(web)
    assert site.visits == 1
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["simplewiki-links.gz"]


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"body": WHOLE[:99], "length": len(WHOLE)}, "cut short"),
        ({"body": WHOLE[:99]}, "cut short"),
        ({"body": WHOLE[:99], "then": b""}, "timed out"),
        ({"then": bytes(500)}, "took more than"),
        ({"then": bytes(30_000_000)}, "far larger"),
        ({"status": 503}, "503"),
        ({"body": b"<html><body>Back soon</body></html>"}, "HTML"),
        ({"body": b""}, "no rows"),
        ({"body": archive(HISTORY, name="other")}, "holds no out"),
        ({}, "holds 3 links, and should hold about 746,086"),
    ],
)
def test_a_failed_download_leaves_nothing(site, tmp_path, monkeypatch, behaviour, cause):
    vars(site).update(behaviour)
    if cause in ("timed out", "took more than"):
        monkeypatch.setattr(wikipedia, "SILENCE" if cause == "timed out" else "TIME_LIMIT", 0.3)
    with pytest.raises(DataError, match=rf"can't be had from .*{cause}.*simplewiki\(path\)"):
        simplewiki()
    assert not has_simplewiki()
    assert list(tmp_path.rglob("*")) == []


def test_a_download_is_good_even_if_its_links_were_counted_another_way(site, monkeypatch):
    monkeypatch.setattr(wikipedia, "LINKS", 4)
    site.body = archive(HISTORY + b"3 1 -1 107\n")
    assert simplewiki().values.tolist() == STANDING
    assert has_simplewiki()


def test_offline_never_asks(site, monkeypatch):
    monkeypatch.setenv("MRLIB_OFFLINE", "1")
    with pytest.raises(DataError, match="MRLIB_OFFLINE"):
        simplewiki()
    assert site.visits == 0


def test_a_cache_that_cannot_be_written_costs_nothing_more(tmp_path, monkeypatch):
    monkeypatch.setattr(wikipedia, "LINKS", 3)
    (tmp_path / "cache").touch()
    assert simplewiki().values.tolist() == STANDING


def test_the_handouts_copy_is_used(site, tmp_path):
    (tmp_path / "simplewiki-links.gz").write_bytes(gzip.compress(b"1\t2\n2\t1\n3\t3\n"))
    assert has_simplewiki()
    assert (simplewiki().values.tolist(), site.visits) == (STANDING, 0)


@pytest.mark.parametrize(
    "content",
    [WHOLE, HISTORY, gzip.compress(HISTORY), b"1 2\r\n2 1\r\n3 3\r\n"],
    ids=["archive", "inner file", "gzipped", "two columns"],
)
def test_a_users_copy(tmp_path, content):
    (tmp_path / "copy").write_bytes(content)
    links = simplewiki(tmp_path / "copy")
    assert (list(links), links.values.tolist()) == (["source", "target"], STANDING)


def test_a_broken_history_is_refused(tmp_path):
    (tmp_path / "copy").write_bytes(HISTORY + b"2 3")
    with pytest.raises(DataError, match="copy: this is damaged"):
        simplewiki(tmp_path / "copy")


def test_the_real_file_has_the_published_size(monkeypatch):
    monkeypatch.undo()
    monkeypatch.setenv("MRLIB_OFFLINE", "1")
    if not has_simplewiki():
        pytest.skip("Simple English Wikipedia has not been downloaded")
    links = simplewiki()
    assert len(links) == pytest.approx(746_086, rel=0.1)


def test_asking_for_it_loads_no_widget_and_warns_of_none():
    code = "import sys, mrlib; mrlib.datasets.has_simplewiki();"
    code += "assert 'tqdm.auto' not in sys.modules"
    subprocess.run([sys.executable, "-W", "error", "-c", code], check=True)
