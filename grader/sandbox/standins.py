"""What a notebook finds around it in Jupyter or Colab, for code that runs in neither."""

import builtins
import sys
from types import ModuleType
from typing import Any

import mrlib
from grader.notebook.magics import KEEPS_ITS_NAMES
from mrlib.tutor.checking import Report


class Anything(ModuleType):
    """Has every attribute, and does nothing when it is called."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *_: Any, **__: Any) -> Any:
        return self


class Shell(Anything):
    """A notebook that was exported as a script has these calls in place of its magics."""

    def run_cell_magic(self, name: str, _line: str, body: str) -> None:
        if name in KEEPS_ITS_NAMES:
            exec(compile(body, "<timed>", "exec", dont_inherit=True), vars(sys.modules["__main__"]))

    def run_line_magic(self, name: str, line: str) -> Any:
        if name != "time":
            return None
        try:
            code = compile(line, "<timed>", "eval")
        except SyntaxError:
            code = compile(line, "<timed>", "exec")
        return eval(code, vars(sys.modules["__main__"]))


def install() -> None:
    vars(builtins).update(display=lambda *_, **__: None, get_ipython=lambda: Shell("shell"))
    # Grading is the check. Running it in the cells too would only repeat each accident there.
    vars(mrlib)["check"] = lambda exercise=None: Report([], "", "")


def install_colab() -> None:
    for name in ("", ".drive", ".files", ".output", ".patches", ".userdata"):
        sys.modules[f"google.colab{name}"] = Anything(name)
    sys.modules.setdefault("google", Anything("google"))
