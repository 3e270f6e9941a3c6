"""Edits that no rule foresees: a new condition or value, made of the variables that are at hand.

There are too many to try. So a few cases are run once, to record the scenes in which each place is
reached, and only a term is tried that alters each failing case, and none that passes.
"""

import ast
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mrlib.tutor.locating.cases import Cases
from mrlib.tutor.locating.context import BY_HAND
from mrlib.tutor.locating.edits import Edit
from mrlib.tutor.locating.omissions import GUARD
from mrlib.tutor.locating.steps import (
    NOWHERE,
    DescendingSet,
    Meter,
    Rewriter,
    call,
    constant,
    statement,
)
from mrlib.tutor.locating.terms import TESTS, TRUTH, VALUES, Term, Terms
from mrlib.tutor.locating.trees import (
    Node,
    Site,
    build,
    changed,
    is_idle,
    names_in,
    sites,
)
from mrlib.tutor.locating.trials import Result, Trials, Version

CASES = 3  # that fail, and as many that pass
SCENES = 8  # of one place, in one case
TRIES = 10  # at one place; the wide search makes four times as many
MOST_ITEMS = 150  # in a variable
EFFORT_OF_A_VARIABLE = 12  # in a scene
EFFORT_OF_A_VALUE = 2
CONDITION = "Look at this condition: when is it true, and when should it be?"
FILTER = "Every item of this is taken. Look at whether some should be left out."
VALUE = BY_HAND


class Scene(NamedTuple):
    case: int
    variables: dict[str, Any]
    value: Any


def inventions(
    trials: Trials, cases: Cases, version: Version, results: list[Result], is_wide: bool
) -> Iterator[Edit]:
    """The simplest at each place, then the next simplest at each, and so on."""
    places = {
        site.node: (number, site, advice)
        for number, tree in enumerate(version)
        if trials.program.definitions[number].editable
        for site in sites(Site(tree))
        if (advice := _advice_at(site) or (VALUE if is_wide and _is_operand(site) else ""))
    }
    failing = [case for case, result in enumerate(results) if not result.passed][:CASES]
    passing = [case for case, result in enumerate(results) if result.passed][-CASES:]
    recorder = _Recorder(places, cases.settings)
    for recorder.case in [*failing, *passing]:
        trials.observe(version, recorder, recorder.meter, recorder.case)
    noted = (len(scene.variables) for scenes in recorder.scenes.values() for scene in scenes)
    trials.effort += EFFORT_OF_A_VARIABLE * sum(noted)
    wanted = {case: set(_parts(cases.expected[case])) for case in failing}
    nodes = [node for tree in version for node in ast.walk(tree)]
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    constants = [0, 1, *(each for each in constants if len(repr(each)) < 16)]
    # Conditions come first, since they are fewer, and quicker to make.
    for kinds in [(CONDITION, GUARD, FILTER), (VALUE,)]:
        found = []
        for node, scenes in recorder.scenes.items():
            number, site, advice = places[node]
            is_reached = wanted.keys() <= {scene.case for scene in scenes}
            if advice in kinds and is_reached and trials.has_effort():
                terms = Terms(_leaves(scenes, constants, node if advice == VALUE else None))
                ranked = _best(terms, site, advice, scenes, wanted, is_wide)
                trials.effort += EFFORT_OF_A_VALUE * terms.work
                if not is_wide:
                    del ranked[TRIES:]
                elif advice == VALUE == _advice_at(site):  # those were tried before
                    del ranked[:TRIES]
                found += [(rank, node, term) for rank, term in enumerate(ranked)]
        for _, node, term in sorted(found, key=lambda each: each[0]):
            number, site, advice = places[node]
            tree, mark = _put(term, site, advice)
            edited = (*version[:number], tree, *version[number + 1 :])
            yield Edit(edited, number, mark if hasattr(mark, "lineno") else None, advice, True)


def _advice_at(site: Site) -> str:
    node, parent = site.node, site.parent
    if site.field in ("test", "ifs"):
        return CONDITION
    if isinstance(node, ast.Expr | ast.AugAssign | ast.Assign) and not is_idle(node):
        is_definition = isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
        return GUARD if site.above and not is_definition else ""
    if site.field in ("elt", "key") and not parent.generators[-1].ifs:
        return FILTER
    if isinstance(node, ast.Tuple | ast.Yield | ast.Lambda | ast.Starred | ast.GeneratorExp):
        return ""
    while site.above and isinstance(site.parent, ast.Tuple):
        site = site.above
    holders = (ast.Assign, ast.AugAssign, ast.Return, ast.Yield, ast.YieldFrom)
    is_held = site.field == "value" and isinstance(site.parent, holders)
    is_walked = site.field == "iter" and isinstance(site.parent, ast.For)
    return VALUE if is_held or site.is_appended or is_walked else ""


def _is_operand(site: Site) -> bool:
    is_part = isinstance(site.parent, ast.BinOp | ast.Compare | ast.Dict | ast.DictComp | ast.Slice)
    is_argument = site.field in ("args", "slice", "iter", "body", "orelse")
    kinds = (ast.Name, ast.Constant, ast.Call, ast.Subscript, ast.BinOp, ast.Attribute)
    return (is_part or is_argument) and isinstance(site.node, kinds)


def _leaves(scenes: list[Scene], constants: list[Any], own: Node) -> list[Term]:
    leaves = (
        [Term("_own", [scene.value for scene in scenes], 1, frozenset(names_in(own)))]
        if own
        else []
    )
    for name in scenes[0].variables:
        if name.isidentifier() and all(name in scene.variables for scene in scenes):
            values = [scene.variables[name] for scene in scenes]
            leaves.append(Term(name, values, 1, frozenset([name])))
    return leaves + [Term(f"({each!r})", [each] * len(scenes)) for each in constants]


def _best(
    terms: Terms,
    site: Site,
    advice: str,
    scenes: list[Scene],
    wanted: dict[int, set[str]],
    is_wide: bool,
) -> list[Term]:
    had = [scene.value if advice == VALUE else bool(scene.value) for scene in scenes]
    kind, uses = Term("", had).kind, set(names_in(site.node))
    if advice in (GUARD, FILTER):
        had = [True] * len(scenes)
    is_test = advice != VALUE or all(parts <= {"True", "False"} for parts in wanted.values())
    if not (kind or is_test):
        return []
    if is_test:
        made = [*terms.made(TESTS), *(terms.thresholds() if is_wide else ())]
    else:
        made = [*terms.operands, *terms.built_on(terms.operands[0]), *terms.made(VALUES)]
    if advice == CONDITION:
        made += [
            replace(
                test, source=f"_own {word} {test.source}", values=list(map(join, had, test.values))
            )
            for test in made
            for word, join in (("and", min), ("or", max))
        ]
    cases = [scene.case for scene in scenes]
    told = {case for case in wanted if cases.count(case) < SCENES}  # the rest were cut short
    ranks: dict[str, tuple[Any, Term]] = {}
    for term in made:
        terms.work += len(scenes)
        altered = {
            case for case, new, old in zip(cases, term.values, had, strict=True) if new != old
        }
        if not (altered and told <= altered <= wanted.keys()) or not term.uses:
            continue
        is_wanted = not is_test and all(
            repr(_plain(value)) in wanted[case]
            for case, value in zip(cases, term.values, strict=True)
            if case in wanted
        )
        if is_wanted or term.kind == kind or (term.kind == TRUTH and len(set(term.values)) > 1):
            is_varied = any(value != term.values[0] for value in term.values)
            rank = (not is_varied, not is_wanted, term.size + len(term.uses - uses))
            ranks.setdefault(repr(term.values), (rank, term))
    return [term for _, term in sorted(ranks.values(), key=lambda each: each[0])[: 4 * TRIES]]


def _put(term: Term, site: Site, advice: str) -> tuple[Node, Node]:
    """The definition with this term in it, and the place to mark."""
    new = build(term.source, _own=site.node)
    if advice == GUARD:
        return site.replaced(ast.If(new, [site.node], [])), site.node
    if advice == FILTER and site.above:
        *outer, last = site.parent.generators
        filtered = changed(site.parent, generators=[*outer, changed(last, ifs=[new])])
        return site.above.replaced(filtered), last.iter
    return site.replaced(new), site.node if _advice_at(site) else _whole(site)


def _whole(site: Site) -> Node:
    """Of a formula, any part can be changed to make up for another."""
    return next((each.node for each in site.upward() if _advice_at(each)), site.node)


def _parts(answer: Any) -> Iterator[str]:
    yield repr(_plain(answer))
    if isinstance(answer, list | tuple | dict):
        for part in answer.items() if isinstance(answer, dict) else answer:
            yield from _parts(part)


def _plain(value: Any) -> Any:
    return round(float(value), 4) if type(value) in (int, float) and abs(value) < 1e15 else value


class _Recorder(Rewriter):
    def __init__(self, places: dict[Node, Any], settings: Sequence[str]) -> None:
        super().__init__()
        self.case = 0
        self.scenes: dict[Node, list[Scene]] = {}
        self.meter = Meter(DescendingSet)
        self.meter.builtins |= {"_mr_scene": self._note_scene, "_mr_scope": self._note_scope}
        self._places, self._settings = {node: n for n, node in enumerate(places)}, settings
        self._nodes = list(places)
        self._scopes: dict[str, Any] = {}  # each function's variables, for those inside it

    def finish(self, original: Node, copy: Node) -> Node:
        number = constant(self._places.get(original))
        if isinstance(original, ast.stmt):
            is_place = original in self._places
            note = call("_mr_scene", number, constant(True)) if is_place else call("_mr_scope")
            body = [statement(note), copy, statement(call("_mr_scope"))]
            return changed(ast.If(constant(True), body, []), **NOWHERE)
        return call("_mr_scene", number, copy, at=copy) if original in self._places else copy

    def _note_scope(self) -> None:
        frame = sys._getframe(1)
        self._scopes[frame.f_code.co_qualname + "."] = frame.f_locals

    def _note_scene(self, number: int, value: Any) -> Any:
        scenes, frame = self.scenes.setdefault(self._nodes[number], []), sys._getframe(1)
        if len(scenes) < SCENES or scenes[-SCENES].case != self.case:
            variables = {name: frame.f_globals.get(name) for name in self._settings}
            for function, scope in self._scopes.items():
                if frame.f_code.co_qualname.startswith(function):
                    variables |= scope
            variables |= frame.f_locals
            kept = {name: _as_it_is(variables[name]) for name in sorted(variables)}
            scenes.append(Scene(self.case, kept, _as_it_is(value)))
        return self.meter.weigh(value)


def _as_it_is(value: Any) -> Any:
    """A copy that later steps don't change; or `...`, for what is large or is not plain data."""
    room = MOST_ITEMS

    def copy(part: Any) -> Any:
        nonlocal room
        room -= 1 + len(part) // 10 if type(part) is str else 1
        if room < 0:
            raise ValueError
        if type(part) in (int, float, str, bool, type(None)):
            return part
        if isinstance(part, dict):
            return dict(map(copy, part.items()))
        if isinstance(part, tuple | list | set | range):
            return (tuple if isinstance(part, tuple) else list)(map(copy, part))
        raise ValueError

    try:
        return copy(value)
    except ValueError:
        return ...
