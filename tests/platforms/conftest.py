import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from grader.assignment import assignments
from grader.authoring import releasing


class Hosted(NamedTuple):
    folder: Path
    url: str


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def web(tmp_path_factory):
    """A plain web host."""
    folder = tmp_path_factory.mktemp("web")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Hosted(folder, f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


@pytest.fixture(scope="session")
def release():
    """Without trying the known programs again, which is slow, and tested with authoring."""

    def unvetted(course, out, url=None, with_site=False):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(releasing, "vet", lambda *_, **__: None)
            return releasing.release(course, out, None, url, with_site)

    return unvetted


@pytest.fixture(scope="session")
def handout(web, release):
    """The whole course, some way down the host's folders."""
    hosted = Hosted(web.folder / "cs 101" / "kit", f"{web.url}/cs 101/kit")
    release(assignments(), *hosted, with_site=bool(find_spec("jupyterlite_pyodide_kernel")))
    return hosted
