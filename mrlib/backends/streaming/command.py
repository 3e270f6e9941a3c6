"""The `mrstream` command."""

import argparse
import signal
import sys
import warnings
from pathlib import Path
from typing import Any

from mrlib.backends.streaming.options import read_options
from mrlib.backends.streaming.stages import run_job
from mrlib.errors import JobError


def main(arguments: list[str] | None = None) -> None:
    flags = _parser().parse_args(arguments)
    commands = {role: getattr(flags, role) for role in ("mapper", "reducer", "combiner")}
    properties = dict(flags.properties)
    files = [name for names in flags.files for name in names.split(",")]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it tidies up
    warnings.formatwarning = lambda message, *_, **__: f"mrstream: {message}\n"
    try:
        options = read_options(properties, flags.reducer, flags.numReduceTasks, flags.partitioner)
        said = run_job(flags.input, flags.output, commands, files, dict(flags.cmdenv), options)
    except (JobError, OSError) as error:
        sys.exit(f"mrstream: {error}")
    except KeyboardInterrupt:
        sys.exit("mrstream: stopped. Nothing was written.")
    counters = [f"{name}: {count:,}" for name, count in sorted(said.counters.items())]
    for line in [*said.error_output(), *counters, f"Output directory: {flags.output}"]:
        print(line, file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "mrstream", description="Run a Hadoop Streaming job on this machine.", allow_abbrev=False
    )
    flag = parser.add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    settings: dict[str, Any] = many | {"type": _setting, "metavar": "NAME=VALUE"}
    flag("-input", required=True, nargs="+", action="extend", help="files, folders or patterns")
    flag("-output", required=True, type=Path, help="a folder that does not exist yet")
    flag("-mapper", required=True, help="a script, or a command")
    flag("-reducer", help="the same; without one, the sorted lines are written as they are")
    flag("-combiner", help="the same")
    flag("-numReduceTasks", metavar="N", help="1 unless given; 0 for a map-only job")
    flag("-partitioner", metavar="CLASS", help="KeyFieldBasedPartitioner")
    flag("-files", "-file", help="all that the scripts can open, with commas between", **many)
    flag("-cmdenv", help="a variable for the scripts", **settings)
    flag("-D", "-jobconf", dest="properties", help="one of Hadoop's properties", **settings)
    return parser


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


if __name__ == "__main__":
    main()
