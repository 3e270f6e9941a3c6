"""One watched run of the student's own code, laid out for those that look for symptoms in it."""

import ast
from typing import Any

from mrlib.tutor.locating.cases import Cases
from mrlib.tutor.locating.pointers import Place, Pointer, place_in, place_of
from mrlib.tutor.locating.steps import OutOfSteps
from mrlib.tutor.locating.trees import Node, Site, sites
from mrlib.tutor.locating.trials import Result, Trials
from mrlib.tutor.locating.watching import Watcher


class Evidence:
    def __init__(self, trials: Trials, cases: Cases, results: list[Result], watcher: Watcher):
        self.trials, self.cases, self.watcher = trials, cases, watcher
        self.sites: dict[Node, Site] = {}  # of all the code that may be marked
        self._definitions = {each.tree: each for each in trials.program.definitions}
        for definition in trials.program.definitions:
            if definition.editable:
                self.sites |= {site.node: site for site in sites(Site(definition.tree))}
        self.functions = {node.name for node in self.sites if isinstance(node, ast.FunctionDef)}
        self.nudged: dict[tuple[Node, int], Result] = {}  # a case's run, with a place's value moved
        logs = [[entry for entry in log if entry[0] in self.sites] for log in watcher.logs]
        runs = [(case, result, logs[case]) for case, result in enumerate(results)]
        self.failures = [(case, result, log) for case, result, log in runs if not result.passed]
        self.passed = [case for case, result, _ in runs if result.passed]
        self.successes = [log for _, result, log in runs if result.passed]

    def has_run(self, node: Node) -> bool:
        line = self.sites[node].enclosing(ast.stmt)
        return line is not None and line.node in self.watcher.variables

    def around(self, node: Node, *kinds: type) -> list[Node]:
        """What it lies in, of these kinds, from the inside outward. It may be the first itself."""
        return [site.node for site in self.sites[node].upward() if isinstance(site.node, kinds)]

    def is_same(self, value: Any, plain: Any) -> bool:
        try:
            return bool(self.cases.same(value, plain))
        except (Exception, OutOfSteps):  # an array, or an object of the student's
            return False

    def place(self, node: Node, advice: str) -> Place:
        return place_of(self._definitions[self.around(node, ast.AST)[-1]], node, advice)

    def places_at(
        self, filename: str, line: int, advice: str, start: int = 0, end: int | None = None
    ) -> list[Place]:
        """The one place there, or none if that is not in code that may be marked."""
        return [
            place_in(each, line, start, end, advice)
            for tree, each in self._definitions.items()
            if each.editable
            and each.filename == filename
            and tree.lineno <= line <= tree.end_lineno
        ][:1]

    def pointer(self, message: str, node: Node, advice: str) -> Pointer:
        return Pointer(message, [self.place(node, advice)])
