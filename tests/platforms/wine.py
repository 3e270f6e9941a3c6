"""Windows' own CPython under Wine, with the kit installed as an instructor would install it."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from platforms.installing import cached, download
from support import require

ROOT = Path(__file__).parents[2]
ANYWHERE = Path(__file__).with_name("anywhere.py")
VERSION = "3.14"  # conda-forge's newest for Windows, though the kit asks for 3.15
# pip reads markers for the system that it runs on, so it must be told of Windows' own needs.
ALSO = ["colorama", "pytest", "pip"]
# Libraries in Rust load this DLL, which Wine 8 lacks. An older one has the function that they call.
RANDOM_BYTES = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# Without Microsoft's C library NumPy aborts, and the debugger would wait after each crash.
DLLS = {"ucrtbase": "native,builtin", "winedbg.exe": ""}
# Asked for another process's CPU time, Wine 8 gives the asker's. It does know each thread's.
CPU_TIMES = """
_psplatform.Process.cpu_times = lambda process: (
    sum(thread.user_time for thread in process.threads()),
    sum(thread.system_time for thread in process.threads()),
)
"""
# What is added to each module. The first two would make calls that Wine 8 lacks.
MENDED = {
    "platform.py": "_wmi = None",
    "shutil.py": "vars(_winapi).pop('CopyFile2', None)",
    "site-packages/psutil/__init__.py": CPU_TIMES,
}


def _python():
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    wanted = [
        f"{each.name}{each.specifier}"
        for each in map(Requirement, needs)
        if not each.marker or each.marker.evaluate({"sys_platform": "win32"})
    ]
    wanted += ALSO

    def install(folder):
        conda = ["--platform", "win-64", "-c", "conda-forge", f"python={VERSION}"]
        download("micromamba", "create", "-y", "-p", folder / "env", *conda)
        # Windows can't tell this folder, where Linux's micromamba puts pip, from `Lib`.
        shutil.rmtree(folder / "env/lib", ignore_errors=True)
        (exports := folder / "exports.def").write_text(RANDOM_BYTES, encoding="utf-8")
        dll = folder / "env/bcryptprimitives.dll"
        subprocess.run(["ld", "-mi386pep", "--dll", "--entry=0", exports, "-o", dll], check=True)
        pip = [sys.executable, "-m", "pip", "install", "--no-compile", "--only-binary=:all:"]
        pip += ["--platform", "win_amd64", "--python-version", VERSION]
        download(*pip, "--target", libraries := folder / "env/Lib/site-packages", *wanted)
        for name, lines in MENDED.items():
            with (libraries.parent / name).open("a", encoding="utf-8") as module:
                module.write(f"\n{lines}\n")

    return cached("windows", repr([VERSION, wanted, MENDED, RANDOM_BYTES]), install) / "env"


class Windows:
    """A new machine in `folder`. `scripts` has the programs of a virtual environment."""

    def __init__(self, folder):
        require(platform.machine() == "x86_64", "Wine needs an x86-64 processor")
        require(shutil.which("wine"), "needs Wine")
        require(shutil.which("ld"), "needs binutils, to make a DLL that Wine lacks")
        require(shutil.which("micromamba"), "needs micromamba, to fetch Python for Windows")
        self._base, self._folder = _python(), folder
        self.scripts = folder / "the kit" / "Scripts"
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",  # for Linux's file names. Windows' programs still get cp1252
            "WINEPREFIX": str(folder / "machine"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=d",
            "WINEPATH": as_on_windows(self._base / "Library/bin"),
        }

    def __enter__(self):
        # Wine's services start here, and would keep a pipe open.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        (self._folder / "machine").mkdir()
        for command in (["wineserver", "-p60"], ["wine", "wineboot"]):
            subprocess.run(command, env=self._environment, check=True, **quiet)
        self.run("winecfg", "-v", "win10")
        for name, order in DLLS.items():  # in the registry, since the grader passes on no variable
            key = r"HKCU\Software\Wine\DllOverrides"
            self.run("reg", "add", key, "/v", name, "/d", order, "/f")
        venv = ["-m", "venv", "--without-pip", "--system-site-packages", self.scripts.parent]
        self.run(self._base / "python.exe", *venv)
        download(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", self._folder, ROOT)
        [wheel] = self._folder.glob("*.whl")
        install = ["install", "--no-index", "--no-deps", "--ignore-requires-python", wheel]
        self.run(self.scripts / "python.exe", "-m", "pip", *install)
        return self

    def pytest(self, *arguments):
        """Runs the tests in anywhere.py, and gives the folder that they worked in."""
        tests = Path(shutil.copy(ANYWHERE, self._folder))  # out of the checkout's reach
        work = Path(tempfile.mkdtemp(prefix="work é ", dir=self._folder))
        pytest = ["pytest", tests, "--tb=short", "--basetemp", work]
        self.run(self.scripts / "python.exe", "-m", *pytest, *arguments)
        return work

    def __exit__(self, *_):
        subprocess.run(["wineserver", "--kill"], env=self._environment)  # this machine's alone

    def run(self, *command):
        words = [as_on_windows(word) if isinstance(word, Path) else word for word in command]
        result = subprocess.run(
            ["wine", *words],
            cwd=self._folder,
            env=self._environment,
            input="",
            capture_output=True,
            errors="replace",
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


def as_on_windows(path):
    return f"Z:{path}".replace("/", "\\")
