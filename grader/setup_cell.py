"""The first cell of a notebook that was released with `--url`. It is no part of the lesson."""

import json
import re

KIT_LIST = "kit.txt"  # names the newest wheel, so that an earlier week's notebook finds it too
# Students' notebooks keep this text, so `is_setup_cell` must go on knowing it if it is changed.
FUNCTION = f"""\
# @title Run this first: it fetches the kit and its data, if they are missing
def fetch_what_is_missing(url, data):
    import importlib.util
    import os
    import subprocess
    import sys
    from pathlib import Path
    from urllib.parse import quote
    from urllib.request import urlopen

    # The kit needs a newer chardet than Colab's `requests` accepts, so it gets its own.
    own = str(Path.home() / ".cache" / "mrlib" / sys.implementation.cache_tag)
    if not importlib.util.find_spec("mrlib"):
        paths = os.pathsep.join([own, os.environ.get("PYTHONPATH", own)])
        variables = dict(os.environ, PYTHONPATH=paths)
        for wanted in (["--upgrade", "--target", own, "chardet"], ["-r", url + "{KIT_LIST}"]):
            command = [sys.executable, "-m", "pip", "install", *wanted]
            pip = subprocess.run(command, env=variables, capture_output=True)
            if pip.returncode:
                why = pip.stderr.decode(errors="replace")
                raise RuntimeError(f"The kit could not be installed from {{url}}\\n{{why}}")
        importlib.invalidate_caches()
    if os.path.isdir(own) and own not in sys.path:
        if importlib.util.find_spec("requests"):
            importlib.import_module("requests")
        for name in [name for name in sys.modules if name.split(".")[0] == "chardet"]:
            del sys.modules[name]
        sys.path.insert(0, own)
    for path in map(Path, data):
        if not path.exists():
            with urlopen(url + "notebooks/" + quote(path.as_posix()), timeout=60) as reply:
                contents = reply.read()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)


"""
TEXT = r'"(?:[^"\\\n]|\\.)*"'
CALL = re.compile(rf"fetch_what_is_missing\({TEXT}, data=\[(?:{TEXT}(?:, )?)*\]\)\s*")


def setup_cell(url: str, data: list[str]) -> str:
    names = json.dumps(data, ensure_ascii=False)
    return f"{FUNCTION}fetch_what_is_missing({json.dumps(url)}, data={names})"


def is_setup_cell(source: str) -> bool:
    """For any address and data, but not once somebody has typed in it."""
    return source.startswith(FUNCTION) and bool(CALL.fullmatch(source, len(FUNCTION)))
