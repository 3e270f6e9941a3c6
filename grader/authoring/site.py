"""`mrgrade release --site`: the handout as a JupyterLite site, where Python runs in the browser."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from grader.authoring.notebooks import has_been_typed_in
from grader.authoring.site_data import mark_binary_files, refuse_what_would_change
from grader.authoring.wheels import repack
from grader.errors import GraderError

FOLDER = "site"
BUILDERS = ("jupyterlite_core", "jupyterlite_pyodide_kernel", "jupyter_server")
KERNEL = "@jupyterlite/pyodide-kernel-extension:kernel"
# Pyodide fetches what a cell imports, but can't see what the kit will import for it.
PRELOADED = ["cloudpickle", "matplotlib", "numpy", "pandas", "pillow", "platformdirs", "tqdm"]
# Pyodide has none of these, so the site holds them. The kernel itself needs `comm`.
CARRIED = ["chardet", "comm", "et_xmlfile", "openpyxl"]
# From the kernel's script, in extensions/@jupyterlite/pyodide-kernel-extension/static.
SITE_ROOT = "../../../../"
SETTINGS = {
    "@jupyterlab/docmanager-extension:plugin": {
        "autosaveInterval": 5,
        "defaultViewers": {"markdown": "Markdown Preview"},
    }
}
GUIDE = Path(__file__).with_name("site_guide.md")
NOTICE = Path(__file__).with_name("site_notice.html")


def is_wanted(asked: bool, out: Path) -> bool:
    """Once a handout has a site, each release renews it. Refuses if that can't be done."""
    is_there = any((out / FOLDER).glob("kit/mrlib-*.whl"))
    if not (asked or is_there):
        return False
    if not is_there and (out / FOLDER).exists():
        raise GraderError(f"{out / FOLDER} is in the way: --site writes a folder of that name.")
    if not all(map(find_spec, BUILDERS)):
        raise GraderError(
            'The site needs JupyterLite. In the kit\'s folder, run: pip install -e ".[site]"'
        )
    return True


def contents_for(out: Path, files: dict[str, bytes]) -> dict[str, bytes]:
    """What students will find in the site. `files` are this release's, by their paths in `out`."""
    contents = {"Read me first.md": GUIDE.read_bytes()} | _released_before(out)
    contents |= {name.removeprefix("notebooks/"): data for name, data in files.items()}
    refuse_what_would_change(contents)
    return contents


def write_site(out: Path, contents: dict[str, bytes], wheel: Path) -> None:
    with TemporaryDirectory(prefix="site-", dir=out) as scratch:
        source, built = Path(scratch, "source").resolve(), Path(scratch, "built").resolve()
        for name, data in contents.items():
            (source / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            (source / "files" / name).write_bytes(data)
        kit = Path(scratch, "kit")
        kit.mkdir()
        wheels = [Path(shutil.copy(wheel, kit)), *(repack(name, kit) for name in CARRIED)]
        _build(source, built, [f"{SITE_ROOT}kit/{path.name}" for path in wheels])
        kit.rename(built / "kit")
        mark_binary_files(built)
        page = built / "lab" / "index.html"
        page.write_bytes(page.read_bytes().replace(b"</body>", NOTICE.read_bytes() + b"</body>"))
        if (out / FOLDER).exists():
            (out / FOLDER).rename(Path(scratch, "earlier"))
        built.rename(out / FOLDER)


def _released_before(out: Path) -> dict[str, bytes]:
    """What is still in the handout. A notebook that was typed in may hold solutions."""
    folder, found = out / "notebooks", {}
    for path in folder.glob("*.ipynb"):
        copy = out / FOLDER / "files" / path.name if has_been_typed_in(path) else path
        if copy.exists():
            found[path.name] = copy.read_bytes()
    for path in filter(Path.is_file, folder.glob("data/**/*")):
        name = path.relative_to(folder).as_posix()
        if "/." not in name:  # such as Jupyter's checkpoints
            found[name] = path.read_bytes()
    return found


def _build(source: Path, built: Path, wheel_urls: list[str]) -> None:
    kernel = {"loadPyodideOptions": {"packages": [*PRELOADED, *wheel_urls]}}
    page = {"appName": "MapReduce notebooks", "litePluginSettings": {KERNEL: kernel}}
    # Left to itself, JupyterLite copies in every extension that the instructor has installed.
    installed = distribution("jupyterlite-pyodide-kernel").files or []
    manifest = next(f for f in installed if f.match("pyodide-kernel-extension/package.json"))
    build = {
        "LiteBuildConfig": {
            "apps": ["lab"],
            "ignore_sys_prefix": ["federated_extensions"],
            "federated_extensions": [str(Path(manifest.locate()).resolve().parent)],
            "ignore_contents": [],  # or it would leave out data in a folder called `lib`, say
            "no_sourcemaps": True,
            "no_unused_shared_packages": True,
            "output_dir": str(built),
        },
    }
    for name, settings in {
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": page},
        "jupyter_lite_config.json": build,
        "overrides.json": SETTINGS,
    }.items():
        (source / name).write_text(json.dumps(settings), encoding="utf-8")
    # It prints paths, whose letters Windows' usual encoding may lack.
    command = [sys.executable, "-X", "utf8", "-m", "jupyterlite_core", "build"]
    result = subprocess.run(command, cwd=source, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        said = result.stdout.decode(errors="replace")
        raise GraderError(f"JupyterLite could not build the site.\n{said[-2000:]}")
