"""Downloads that are kept from one run of the tests to the next."""

import shutil
import subprocess
from hashlib import sha256

from filelock import FileLock
from platformdirs import user_cache_path
from support import require


def cached(name, recipe, make):
    """A folder that `make` has filled. It is made again when the `recipe` changes."""
    folder = user_cache_path("mrlib-tests") / f"{name}-{sha256(recipe.encode()).hexdigest()[:12]}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "whole").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            (folder / "whole").touch()
    return folder


def download(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    require(result.returncode == 0, f"a download failed: {result.stderr[-500:]}")
