"""The container's image: this Python's version, this kit, and no assignment."""

import shutil
import sys
from collections.abc import Sequence
from hashlib import sha256
from importlib.metadata import requires
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from grader.authoring.wheels import TABLES_FOLDER, write_wheel
from grader.container.engine import Engine
from mrlib.tutor.table import SUFFIX, TABLES

PYTHON = "{}.{}".format(*sys.version_info)


def image_for(engine: Engine, libraries: Sequence[str]) -> str:
    """Its name follows its contents, so it is built only when the engine has none like it."""
    with TemporaryDirectory(prefix="mrgrade-") as name:
        digest = _write_context(folder := Path(name), libraries)
        image = f"localhost/mrgrade:{PYTHON}-{digest}"
        if not engine.has(image):
            print("Building the grader's image, which later runs will use too.", file=sys.stderr)
            engine.build(image, folder, PYTHON)
    return image


def _write_context(folder: Path, libraries: Sequence[str]) -> str:
    needed = [line for line in requires("mrlib") or [] if "extra ==" not in line]
    for name, lines in {"requirements.txt": needed, "libraries.txt": libraries}.items():
        (folder / name).write_bytes("".join(f"{line}\n" for line in lines).encode())
    shutil.copyfile(Path(__file__).with_name("Dockerfile"), folder / "Dockerfile")
    tables = {TABLES_FOLDER + path.name: path.read_bytes() for path in TABLES.glob(f"*{SUFFIX}")}
    with ZipFile(write_wheel(folder, [], with_grader=True, added=tables)) as wheel:
        # Not the wheel's bytes, which hold the time.
        files = sorted((f.filename, f.CRC) for f in wheel.infolist() if "RECORD" not in f.filename)
    return sha256(repr([list(libraries), files]).encode()).hexdigest()[:16]
