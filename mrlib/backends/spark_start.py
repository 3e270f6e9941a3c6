"""Find Spark, start it quietly, and put mrlib on its executors."""

import atexit
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch
from weakref import WeakSet
from zipfile import ZipFile

import cloudpickle

from mrlib.errors import JobError

LOOPBACK = "127.0.0.1"
_equipped: WeakSet[Any] = WeakSet()


def what_is_missing() -> str:
    """One line that says why Spark can't run here, or nothing."""
    if sys.platform == "emscripten":
        return "Spark can't run in a browser. Download the notebook, and open it on Colab."
    hadoop = os.environ.get("HADOOP_HOME")
    if sys.platform == "win32" and not (hadoop and Path(hadoop, "bin", "winutils.exe").is_file()):
        return (
            "On Windows, Spark needs Hadoop's winutils.exe in %HADOOP_HOME%\\bin, and pyspark "
            "comes without it. To run on Spark, use WSL or Colab."
        )
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=Path(home, "bin") if home else None)
    missing = [] if find_spec("pyspark") else ["pyspark (`pip install pyspark`)"]
    if java is None or _java_version(java) < 17:
        missing.append(f"Java 17 or later ({'at JAVA_HOME' if home else 'on the PATH'})")
    return f"To run on Spark, install {' and '.join(missing)}." if missing else ""


@cache
def _java_version(java: str) -> int:
    """0 for the stand-in that macOS has where there is no Java."""
    said = subprocess.run([java, "-version"], capture_output=True, check=False).stderr
    return int(found[1]) if (found := re.search(rb'version "(\d+)', said)) else 0


def running_context() -> Any:
    import pyspark

    return pyspark.SparkContext._active_spark_context


def context_for(master: str | None) -> Any:
    """A process can have only one SparkContext, so use the one that is running, if it fits."""
    context = running_context() or _start(_with_retries(master or "local[*]"))
    if master and _with_retries(context.master) != _with_retries(master):
        raise JobError(
            f'Spark is already running here on "{context.master}", and can\'t also use "{master}".'
            "\nUse that one, with `mr.Spark()`, or end it first, with `mr.Spark().stop()`."
        )
    return context


def _with_retries(master: str) -> str:
    """A local Spark, unlike a cluster, gives a task just one try unless it is told otherwise."""
    return re.sub(
        r"^local\[([^,]+)\]$", r"local[\1,4]", "local[1]" if master == "local" else master
    )


def _start(master: str) -> Any:
    from pyspark import SparkConf, SparkContext
    from pyspark.java_gateway import launch_gateway

    conf = SparkConf().setMaster(master).setAppName("mrlib")
    conf.setAll([("spark.ui.enabled", "false"), ("spark.ui.showConsoleProgress", "false")])
    defaults = {}
    if re.match(r"local|spark://(localhost|127\.)", master):
        conf.setAll([("spark.driver.host", LOOPBACK), ("spark.driver.bindAddress", LOOPBACK)])
        defaults = {"SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": sys.executable}
    log = _scratch() / "spark.log"
    try:
        with (
            patch.dict(os.environ, defaults | os.environ),
            log.open("ab") as noise,
            warnings.catch_warnings(action="ignore", category=FutureWarning),
        ):  # about pandas, which we don't use
            quiet = {"stdout": noise, "stderr": noise}
            gateway = SparkContext._gateway or launch_gateway(SparkConf().setMaster(master), quiet)
            return SparkContext(conf=conf, gateway=gateway)
    except Exception as error:
        said = log.read_text("utf-8", "replace").splitlines()
        reason = next(
            (line for line in reversed(said) if re.search("Exception|Error", line)), error
        )
        raise JobError(f'Spark did not start on "{master}": {reason}\nIts log is {log}.') from error


def equip(context: Any) -> None:
    if context not in _equipped:
        with patch.object(sys, "path", sys.path.copy()):  # or Spark puts it on our own path too
            context.addPyFile(str(_archive()))
        _equipped.add(context)


@cache
def _archive() -> Path:
    path = _scratch() / "mrlib-for-executors.zip"
    with ZipFile(path, "w", strict_timestamps=False) as archive:
        for folder in (Path(__file__).parents[1], Path(cloudpickle.__file__).parent):
            for source in folder.rglob("*.py"):
                archive.write(source, source.relative_to(folder.parent))
    return path


@cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="mrlib-spark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
