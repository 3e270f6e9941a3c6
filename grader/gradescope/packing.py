"""Write the autograder's zip. The kit is not on PyPI, so the zip carries it."""

import json
from dataclasses import asdict, replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from grader.assignment import Assignment
from grader.authoring.tabulating import grading_tables
from grader.authoring.wheels import write_wheel
from grader.errors import GraderError
from grader.gradebook.scheme import Scheme
from grader.gradebook.settings import Settings, read_settings
from grader.sandbox.limits import Limits

SCRIPTS = ("setup.sh", "run_autograder")
MEMORY_MB = 200  # twice this, and the grader, fit in the 768 MB of Gradescope's default container


def write_autograder(assignment: Assignment, out: Path, settings_path: Path | None) -> float:
    """Gives the points that the autograder is out of."""
    grading_tables(assignment)  # so that a faulty assignment fails here, and not for each student
    settings = Settings()
    if settings_path:
        exercises, questions = assignment.exercises, assignment.questions
        settings = read_settings(
            settings_path, [e.id for e in exercises], [q.id for q in questions]
        )
    limits = settings.limits
    if limits.memory_mb == Limits.memory_mb:
        limits = replace(limits, memory_mb=MEMORY_MB)
    setting = {"name": assignment.name, "points": settings.points, "limits": asdict(limits)}
    files = {"setting.json": json.dumps(setting).encode(), **_assignment_files(assignment)}
    files["libraries.txt"] = "".join(f"{line}\n" for line in settings.libraries).encode()
    for name in SCRIPTS:
        files[name] = Path(__file__).with_name(name).read_text(encoding="utf-8").encode()
    with TemporaryDirectory() as folder:
        wheel = write_wheel(Path(folder), [assignment], with_grader=True)
        files[wheel.name] = wheel.read_bytes()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(_zipped(files))
    except OSError as error:
        raise GraderError(f"Can't write {out}: {error.strerror}.") from error
    return Scheme(assignment.exercises, Settings(points=settings.points)).out_of


def _assignment_files(assignment: Assignment) -> dict[str, bytes]:
    """Not all of its folder, where an instructor may also keep a class's work."""
    folder = assignment.folder
    paths = [assignment.notebook_path, *folder.glob("*.py"), *folder.glob("programs.toml")]
    return {
        f"{assignment.name}/{path.relative_to(folder).as_posix()}": path.read_bytes()
        for path in sorted([*paths, *assignment.data_files()])
        if path.is_file()
    }


def _zipped(files: dict[str, bytes]) -> bytes:
    with ZipFile(data := BytesIO(), "w") as archive:
        for name, content in files.items():
            member = ZipInfo(name)
            member.create_system = 3  # Unix, so that the mode counts even if Windows wrote it
            member.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(member, content, ZIP_DEFLATED)
    return data.getvalue()
