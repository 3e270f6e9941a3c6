"""The saved player in Firefox and in WebKit, which Playwright can't drive as Debian ships them."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from support import require
from websocket import create_connection

CHECKS = Path(__file__).with_name("checks.js").read_text(encoding="utf-8")
READY = """new Promise(function poll(done) {
  document.getElementById("sentence").textContent ? done(true) : setTimeout(poll, 20, done);
})"""
# So that Firefox asks nothing of the network.
OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
}


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def firefox(folder):
    """Speaks WebDriver BiDi."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    require(program, "Firefox is not installed")
    preferences = (f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in OFFLINE.items())
    (folder / "user.js").write_text("\n".join(preferences), encoding="utf-8")
    command = [program, "--headless", "--profile", folder, "--remote-debugging-port=0"]
    with running(
        command, stderr=subprocess.PIPE, env=os.environ | {"HOME": str(folder)}
    ) as process:
        address = next(
            found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line))
        )
        with closing(
            create_connection(
                f"{address}/session", suppress_origin=True, timeout=120, http_no_proxy=["*"]
            )
        ) as line:

            def call(method, **params):
                line.send(json.dumps({"id": 1, "method": method, "params": params}))
                answer = json.loads(line.recv())
                assert answer["type"] == "success", answer
                return answer["result"]

            def load(url, width, height):
                size = {"width": width, "height": height}
                call("browsingContext.setViewport", context=tab, viewport=size)
                call("browsingContext.navigate", context=tab, url=url, wait="complete")

            def evaluate(script):
                script = f"Promise.resolve({script}).then(JSON.stringify)"
                answer = call(
                    "script.evaluate", expression=script, target={"context": tab}, awaitPromise=True
                )
                assert answer["type"] == "success", answer
                return json.loads(answer["result"]["value"])

            call("session.new", capabilities={})
            tab = call("browsingContext.getTree")["contexts"][0]["context"]
            yield load, evaluate


@contextmanager
def webkit(folder):
    """Speaks WebDriver, to Safari's engine on a virtual screen."""
    require(shutil.which("WebKitWebDriver") and shutil.which("xvfb-run"), "WebKit is not installed")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 1600x1000x24",
        "WebKitWebDriver",
        f"--port={port}",
    ]

    def call(path, **body):
        data = json.dumps(body).encode() if body else None
        request = Request(f"http://127.0.0.1:{port}{path}", data)
        with build_opener(ProxyHandler({})).open(request, timeout=120) as answer:
            return json.load(answer)["value"]

    def evaluate(script):
        return call(f"{session}/execute/sync", script=f"return {script}", args=[])

    def load(url, width, height):
        frame = evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        call(f"{session}/window/rect", width=width + frame[0], height=height + frame[1])
        call(f"{session}/url", url=url)

    with running(command, env=os.environ | {"HOME": str(folder), "TMPDIR": str(folder)}) as process:
        while True:
            try:
                call("/status")
                break
            except OSError:
                assert process.poll() is None
                time.sleep(0.2)
        session = "/session/" + call("/session", capabilities={})["sessionId"]
        yield load, evaluate


@pytest.mark.parametrize("driver", [firefox, webkit])
def test_the_player_is_legible_and_follows_a_click(driver, runs, tmp_path):
    with driver(tmp_path) as (load, evaluate):
        for name, size, target in ("chain", (1280, 720), 15), ("sonnet combined", (390, 750), 24):
            file = tmp_path / f"{name}.html"
            runs(name).save(file)
            load(file.as_uri(), *size)
            assert evaluate(READY)
            assert evaluate(f"(() => {{ {CHECKS}; return checks.layout({target}) }})()") == []
            first = evaluate("checks.follow('output')")[0]
            assert "came from" in first["status"]
            assert all(any(lit for _, lit in records) for records in first["records"])
