"""Pack the installed kit into a wheel again, with no network and no checkout."""

from importlib.metadata import distribution
from pathlib import Path
from zlib import crc32

from packaging.requirements import Requirement
from wheel.wheelfile import WheelFile

import grader
import mrlib
from grader.assignment import COURSE, Assignment
from grader.authoring.tabulating import tables_for_a_handout
from mrlib.datasets.bundled import FILES
from mrlib.tutor.table import SUFFIX, TABLES, to_json

TABLES_FOLDER = "mrlib/tutor/tables/"
PURE = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
STUDENTS_PYTHON = ">=3.13"  # Colab's. Pyodide's is 3.14
# Those of the kit's dependencies that `mrlib` or a lesson uses. IPython is left to Jupyter.
STUDENTS_NEED = {
    *("chardet", "cloudpickle", "matplotlib", "networkx", "numpy", "openpyxl", "pandas"),
    *("pillow", "platformdirs", "psutil", "pyspark", "tqdm"),
}


def write_wheel(
    folder: Path, course: list[Assignment], with_grader: bool, added: dict[str, bytes] | None = None
) -> Path:
    """The wheel checks these assignments alone. `with_grader` adds `mrgrade`, and its solutions."""
    files = _package(Path(mrlib.__file__).parent, "mrlib", without=[TABLES, FILES])
    files |= _package(FILES, "mrlib/datasets/files", without=[]) | (added or {})
    for assignment in course:
        files[f"{TABLES_FOLDER}{assignment.name}{SUFFIX}"] = to_json(
            tables_for_a_handout(assignment)
        ).encode()
    if with_grader:
        others = {p.parent for p in COURSE.glob("*/exercises.py")} - {a.folder for a in course}
        files |= _package(Path(grader.__file__).parent, "grader", without=list(others))
    # pip skips a version that it already has, so a wheel with other contents needs another number.
    contents = crc32(b"".join(files[name] for name in sorted(files)))
    version = f"{distribution('mrlib').version}.post{contents % 100_000}"
    for name, text in _metadata(version, with_grader).items():
        files[f"mrlib-{version}.dist-info/{name}"] = text.encode()
    path = folder / f"mrlib-{version}-py3-none-any.whl"
    with WheelFile(path, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
    return path


def repack(library: str, folder: Path) -> Path:
    """An installed library as a wheel for any Python. Compiled modules must only be speed-ups."""
    installed = distribution(library)
    path = folder / f"{library}-{installed.version}-py3-none-any.whl"
    with WheelFile(path, "w") as wheel:
        for file in installed.files or []:
            is_local = file.name in ("RECORD", "INSTALLER", "REQUESTED") or ".." in file.parts
            if file.name == "WHEEL":
                wheel.writestr(str(file), PURE)
            elif not is_local and file.suffix not in (".pyc", ".so", ".pyd"):
                wheel.writestr(str(file), file.read_binary())
    return path


def _package(folder: Path, name: str, without: list[Path]) -> dict[str, bytes]:
    return {
        f"{name}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
        )
        and not any(path.resolve().is_relative_to(other.resolve()) for other in without)
    }


def _metadata(version: str, with_grader: bool) -> dict[str, str]:
    kit = distribution("mrlib")
    lines = ["Metadata-Version: 2.1", "Name: mrlib", f"Version: {version}"]
    python = kit.metadata["Requires-Python"] if with_grader else STUDENTS_PYTHON
    lines += [f"Requires-Python: {python}", "Provides-Extra: spark"]
    for requirement in map(Requirement, kit.requires or []):
        marker = str(requirement.marker)
        wanted = with_grader or requirement.name in STUDENTS_NEED
        if wanted and ("extra" not in marker or "spark" in marker):
            lines.append(f"Requires-Dist: {requirement}")
    commands = "[console_scripts]\nmrstream = mrlib.backends.streaming.command:main\n"
    if with_grader:
        commands += "mrgrade = grader.cli:main\n"
    return {"METADATA": "\n".join(lines) + "\n", "WHEEL": PURE, "entry_points.txt": commands}
