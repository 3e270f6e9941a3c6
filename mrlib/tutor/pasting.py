"""A case as code to paste into the notebook, which leaves the lesson's variables as they are."""

import ast

from mrlib.errors import shorten
from mrlib.tutor.table import Case, Task

INPUT_LIMIT = 2000  # characters


def as_code(task: Task, case: Case) -> str:
    call = ast.parse(task.rules[case.rule].call.strip(), mode="eval")
    renamed = {name: f"case_{name}" for name in case.inputs}
    for node in ast.walk(call):
        if isinstance(node, ast.Name):
            node.id = renamed.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = renamed.get(node.arg, node.arg)
    last = ast.unparse(call)
    lines = [
        f"{renamed[name]} = {shorten(text, INPUT_LIMIT)}" for name, text in case.inputs.items()
    ]
    if any("partial(" in line for line in [*lines, last]):
        lines.insert(0, "from functools import partial")
    if not (borrowed := [name for name in task.sets if name in case.inputs]):
        return "\n".join([*lines, last])
    lines += [f"saved_{name}, {name} = {name}, {renamed[name]}" for name in borrowed]
    lines += ["try:", f"    print({last})", "finally:"]
    return "\n".join([*lines, *(f"    {name} = saved_{name}" for name in borrowed)])
