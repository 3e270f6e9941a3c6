"""What one run of the cases shows of the code: which lines ran, and what its values were like.

Edits are made only where they can matter, and only of a kind that suits the value.
"""

import ast
import sys
from typing import Any

from mrlib.tutor.locating.steps import NOWHERE, Meter, Rewriter, call, constant, statement
from mrlib.tutor.locating.trees import Node, as_value, called_by, changed, item_of, name

WATCHED = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.UnaryOp, ast.IfExp),
    *(ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Compare),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)
Samples = dict[type, Any]  # a value of each type that was met
# Each statement as it began. With their values: each expression, what `+=` changed, a loop's
# item, and the first parameter of each call.
Log = list[tuple[Node, Any]]


class Watcher(Rewriter):
    def __init__(self, meter: Meter) -> None:
        super().__init__()
        self._meter = meter
        self.values: dict[Node, Samples] = {}  # of each expression
        self.variables: dict[Node, dict[str, Samples]] = {}  # as each statement that ran began
        self.logs: list[Log] = [[]]  # one for each case
        self._by_name: dict[Node, dict[str, list[Any]]] = {}
        self._nodes: list[Node] = []
        meter.builtins |= {"_mr_value": self._note_value, "_mr_variables": self._note_variables}
        meter.builtins["_mr_log"] = self._log

    def finish(self, original: Node, copy: Node) -> Node:
        number = self._number(original)
        if isinstance(original, WATCHED) and isinstance(getattr(copy, "ctx", ast.Load()), ast.Load):
            return call("_mr_value", number, copy, at=copy)
        if isinstance(original, ast.comprehension):
            notes = [call("_mr_variables", number), self._noting(item_of(original)).value]
            return changed(copy, ifs=[changed(ast.Tuple(notes, ast.Load()), **NOWHERE), *copy.ifs])
        if isinstance(original, ast.stmt):
            body = [statement(call("_mr_variables", number)), copy]
            match original:
                case ast.AugAssign(target=target) if not any(map(called_by, ast.walk(target))):
                    body.append(self._noting(target))
                case ast.For():
                    copy.body.insert(0, self._noting(item_of(original)))
                case ast.FunctionDef(args=ast.arguments(args=[_, *_] as parameters)):
                    first = next((p for p in parameters if p.arg != "self"), parameters[0])
                    copy.body.insert(0, self._noting(first))
            return changed(ast.If(constant(True), body, []), **NOWHERE)
        return copy

    def _number(self, node: Node) -> Node:
        self._nodes.append(node)
        return constant(len(self._nodes) - 1)

    def _noting(self, target: Node) -> Node:
        """A statement that logs what a parameter or an assignment's target now holds."""
        value = name(target.arg) if isinstance(target, ast.arg) else as_value(target)
        return statement(call("_mr_log", self._number(target), Rewriter().rewrite(value)))

    def values_by_name(self, within: Node) -> dict[str, list[Any]]:
        """The values that each variable had, anywhere in some code."""
        if within not in self._by_name:
            found = self._by_name[within] = {}
            for node in ast.walk(within):
                own = {node.id: self.values.get(node, {})} if isinstance(node, ast.Name) else {}
                for variable, samples in self.variables.get(node, own).items():
                    found.setdefault(variable, []).extend(samples.values())
        return self._by_name[within]

    def _note_value(self, number: int, value: Any) -> Any:
        _note(self.values.setdefault(self._nodes[number], {}), value)
        is_changeable = type(value) in (list, dict) or isinstance(value, set)
        self._log(number, value.copy() if is_changeable else value)
        return self._meter.weigh(value)  # this call hides the expression from the usual weighing

    def _log(self, number: int, value: Any) -> None:
        self.logs[-1].append((self._nodes[number], value))

    def _note_variables(self, number: int) -> bool:
        node = self._nodes[number]
        variables = self.variables.setdefault(node, {})
        self.logs[-1].append((node, None))
        frame = sys._getframe(1)
        if frame.f_code.co_name != "<module>":
            for variable, value in frame.f_locals.items():
                _note(variables.setdefault(variable, {}), value)
        return True


def _note(samples: Samples, value: Any) -> None:
    """Keep the first value of each type, unless it is empty: that tells little."""
    kept = samples.setdefault(type(value), value)
    if isinstance(kept, (str, list, tuple, dict, set)) and not kept:
        samples[type(value)] = value
