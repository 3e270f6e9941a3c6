"""IPython's shell, with no screen and no terminal, which goes on after a statement fails."""

import ast
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import needs_local_scope, no_var_expand
from traitlets.config import Config

IDLE_MAGICS = ("pip", "conda", "mamba", "micromamba", "uv", "matplotlib")
INSTALLS = re.compile(r"(^\s*|-m |sudo )(pip[\d.]*|conda|mamba|uv|apt|apt-get)(\s|$)")
REPEATS = re.compile(r"(?<!\S)-[nr] *\d+")


class Shell(InteractiveShell):
    """Each error goes to `on_error`, in place of a traceback."""

    on_error: Callable[[BaseException], None]
    custom_exceptions = ()
    _announce: Callable[[int], bool] | None = None

    def __init__(self, **keywords: Any) -> None:
        super().__init__(config=Config({"HistoryManager": {"enabled": False}}), **keywords)
        self.db: Any = {}  # `%cd` keeps its history here, which would be a file
        vars(self.display_formatter)["format"] = lambda *_, **__: ({}, {})
        self.user_ns.update(exit=sys.exit, quit=sys.exit)
        self._define("timeit", "line_cell", _once(self.find_line_magic("timeit")))
        for name in IDLE_MAGICS:
            self._define(name, "line", lambda line: None)

    def run_statements(
        self, source: str, python: str, count: int, announce: Callable[[int], bool]
    ) -> None:
        """Run the cell `In [count]`. `announce` hears of each statement, and says if it is to run.

        `python` is the cell's translation, if the shell need not make one.
        """
        self.execution_count, self._announce = count, announce
        with suppress(Exception):  # then Python will say what is wrong
            python = python or self.transform_cell(source)
        python = python or source
        running = self.run_cell_async(source, store_history=True, transformed_cell=python)
        may_wait = "await" in python or "async" in python
        if may_wait and self.should_run_async(source, transformed_cell=python):
            self.loop_runner(running)
        else:
            with suppress(StopIteration):
                running.send(None)
        self.events.trigger("post_execute")

    async def run_ast_nodes(  # type: ignore[override]
        self, nodes: list[ast.stmt], name: str, interactivity: str, compiler: Any, result: Any
    ) -> bool:
        announce, self._announce = self._announce, None  # a magic may run a cell within this one
        for number, node in enumerate(nodes):
            if not announce or announce(number):
                shown = interactivity if node is nodes[-1] else "none"
                await super().run_ast_nodes([node], name, shown, compiler)
        return False

    def showtraceback(self, *_: Any, **__: Any) -> None:
        if error := sys.exception():
            self.on_error(error)

    showsyntaxerror = showindentationerror = showtraceback

    def _format_exception_for_storage(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {}

    def system(self, command: str) -> None:
        """`!command`, through a pipe: confinement opens no terminal."""
        command, self.user_ns["_exit_code"] = self.var_expand(command, depth=1), 0
        if not INSTALLS.search(command):
            with subprocess.Popen(
                command,
                shell=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            ) as process:
                sys.stdout.writelines(process.stdout or ())
            self.user_ns["_exit_code"] = process.returncode

    def set_custom_exc(self, *_: Any, **__: Any) -> None:
        """A handler of the notebook's own would keep errors from `on_error`."""

    def enable_gui(self, gui: Any = None) -> None:
        """matplotlib asks for its event loop. There is none."""

    def init_sys_modules(self) -> None:
        """It may be a guest in a program that has a `__main__` of its own."""

    def _define(self, name: str, kind: str, magic: Callable[..., Any]) -> None:
        self.register_magic_function(magic, kind, name)


def _once(timeit: Any) -> Callable[..., Any]:
    @needs_local_scope
    @no_var_expand
    def once(line: str, cell: str | None = None, local_ns: Any = None) -> Any:
        options = re.match(r"(\s*-[a-z]+( *\d+)?(?=\s|$))*", line)
        end = options.end() if options else 0
        return timeit(f"-n1 -r1 {REPEATS.sub('', line[:end])} {line[end:]}", cell, local_ns)

    return once
