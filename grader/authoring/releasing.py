"""`mrgrade release`: the students' notebooks, and a wheel of `mrlib` without the grader."""

import gzip
import re
from pathlib import Path
from zipfile import ZipFile

from grader.assignment import Assignment
from grader.authoring import hosting, site
from grader.authoring.building import vet
from grader.authoring.notebooks import has_been_typed_in, student_notebook
from grader.authoring.wheels import TABLES_FOLDER, write_wheel
from grader.errors import GraderError
from grader.setup_cell import KIT_LIST
from mrlib import datasets
from mrlib.tutor.table import SUFFIX, from_json

WIKIPEDIA = "mrlib/datasets/files/simplewiki-links.gz"
WHEEL_NAME = re.compile(rb"\bWHEEL\b|mrlib-\S+?\.whl")
README = Path(__file__).with_name("handout.md")


def release(
    course: list[Assignment],
    out: Path,
    simplewiki: Path | None,
    url: str | None = None,
    with_site: bool = False,
) -> list[Path]:
    """Write the handout. Gives the files that were left alone, because someone changed them."""
    if out.is_file():
        raise GraderError(f"{out} is a file. Name a folder for the handout.")
    url, with_site = hosting.address(url, out), site.is_wanted(with_site, out)
    vet(course, trust_shipped=True)
    earlier = sorted(out.glob("mrlib-*.post*.whl"))
    added = {name: data for wheel in earlier for name, data in _still_needed(wheel).items()}
    _refuse_collisions(course, added, out)
    if simplewiki is not None:
        added[WIKIPEDIA] = _links(simplewiki)
    files = {f"notebooks/{a.notebook_path.name}": _notebook(a, url).encode() for a in course}
    files |= _data(course)
    in_site = site.contents_for(out, files) if with_site else {}
    out.mkdir(parents=True, exist_ok=True)
    wheel = write_wheel(out, course, with_grader=False, added=added)
    kept = [out / name for name, data in files.items() if _is_someones_work(out / name, data)]
    if in_site:
        site.write_site(out, in_site, wheel)
    if url:
        files[KIT_LIST] = hosting.kit_list(url, wheel).encode()
    templates = {"README.md": README.read_bytes(), "requirements.txt": b"jupyterlab\n./WHEEL\n"}
    for name, template in templates.items():
        # One that is there already may have been added to, so only the wheel's name changes.
        text = (out / name).read_bytes() if (out / name).exists() else template
        files[name] = WHEEL_NAME.sub(wheel.name.encode(), text)
        if wheel.name.encode() not in files[name]:
            kept.append(out / name)
    for name, data in files.items():
        if (path := out / name) not in kept:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    for old in set(earlier) - {wheel}:
        old.unlink()
    return kept


def _notebook(assignment: Assignment, url: str | None) -> str:
    text = student_notebook(assignment)
    return hosting.with_setup_cell(text, assignment, url) if url else text


def _refuse_collisions(course: list[Assignment], earlier: dict[str, bytes], out: Path) -> None:
    """`mr.check` goes by the id alone, among all of the handout's notebooks."""
    new = {exercise.id: each.name for each in course for exercise in each.exercises}
    for file, tables in earlier.items():
        name = file.removeprefix(TABLES_FOLDER).removesuffix(SUFFIX)
        if file.endswith(SUFFIX) and name not in new.values():
            ids = {table.task.id for table in from_json(tables.decode())}
            if id := min(ids & new.keys(), default=""):
                raise GraderError(
                    f"{new[id]} has an exercise called {id}, and so has {name}, which is already "
                    f"in {out}. Rename the exercise, or take {name}.ipynb out of the handout."
                )


def _data(course: list[Assignment]) -> dict[str, bytes]:
    """The notebooks share one `data` folder in the handout."""
    files: dict[str, bytes] = {}
    for assignment in course:
        for path in assignment.data_files():
            name, data = path.relative_to(assignment.folder).as_posix(), path.read_bytes()
            if files.setdefault(f"notebooks/{name}", data) != data:
                raise GraderError(
                    f"{assignment.name} and another assignment have different files called {name}. "
                    "Rename one."
                )
    return files


def _is_someones_work(path: Path, data: bytes) -> bool:
    if not path.exists() or path.read_bytes() == data:
        return False
    return path.suffix != ".ipynb" or has_been_typed_in(path)


def _still_needed(wheel: Path) -> dict[str, bytes]:
    """What an earlier release put in its wheel for notebooks that are still in the handout."""
    released = {f"{TABLES_FOLDER}{path.stem}{SUFFIX}" for path in wheel.parent.glob("notebooks/*")}
    with ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in {*released, WIKIPEDIA} & {*archive.namelist()}}


def _links(path: Path) -> bytes:
    text = datasets.simplewiki(path).to_csv(
        sep="\t", header=False, index=False, lineterminator="\n"
    )
    return gzip.compress(text.encode(), compresslevel=6, mtime=0)
