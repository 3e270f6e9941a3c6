"""What a run shows that is a fault in itself, and so says more than a mend that may be lucky."""

import ast
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain

from mrlib.errors import shorten
from mrlib.tutor.locating import pointers
from mrlib.tutor.locating.cases import Excess
from mrlib.tutor.locating.context import LOOPS
from mrlib.tutor.locating.evidence import Evidence
from mrlib.tutor.locating.pointers import Place, Pointer
from mrlib.tutor.locating.steps import OutOfSteps
from mrlib.tutor.locating.trees import Node, bound_in, called_by, emitted_by, names_in

MANY_TURNS = {ast.While: 20, ast.For: 1_000}  # a loop that has gone round so often may be endless
CHANGING = ("append", "extend", "add", "update", "insert", "setdefault", "pop", "remove", "clear")
CONTAINERS = (list, dict, set, deque)
STARTS_A_JOB = ("map_reduce", "streaming")
FUNCTIONS = (ast.FunctionDef, ast.Lambda)
COSTS = {
    "keys": "The pairs get their key here. Look at how many of them share one.",
    "pairs": "Pairs are emitted here. Look at whether there need be so many.",
    "combiner": "Look at what this job does to make its pairs fewer before the shuffle.",
    "outputs": "This is the last job to run. Look at how much it leaves to be done after it.",
    "jobs": "Look at how many jobs are started, here and elsewhere.",
}


def cause(seen: Evidence) -> Pointer | None:
    finders = (_endless_loops, _lasting_changes, _warnings, _costs, _unused_parameters)
    return next((pointer for find in finders for pointer in find(seen)), None)


def changed_global(seen: Evidence) -> Pointer | None:
    """One that the code also reads. What a try does then depends on how often it has run before."""
    program = seen.trials.program
    holders = [holder for node in seen.sites if isinstance(holder := _changed_by(node), ast.Name)]
    names = (node for node in seen.sites if isinstance(node, ast.Name) and node not in holders)
    read = {node.id for node in names}
    for holder in holders:
        value = program.values.get(holder.id)
        is_data = holder.id in program.left_out or isinstance(value, (*CONTAINERS, int, float, str))
        if is_data and holder.id in read and (pointer := _lasting(seen, holder)):
            return pointer
    return None


def _endless_loops(seen: Evidence) -> Iterator[Pointer]:
    loops = {node.body[0]: node for node in seen.sites if isinstance(node, LOOPS)}
    for _, result, log in seen.failures:
        if not isinstance(result.error, OutOfSteps):
            continue
        turns: Counter[Node] = Counter()  # since each loop last began
        for node, _ in log:
            if node in loops:
                turns[loops[node]] += 1
            if node in turns:
                turns[node] = 0
        for loop, count in turns.most_common():
            home = seen.around(loop, *FUNCTIONS)
            last = next(n for n, _ in reversed(log) if seen.around(n, *FUNCTIONS) == home)
            if count >= MANY_TURNS[type(loop)] and loop in seen.around(last, *LOOPS):
                advice = "Look at what has to happen for it to end, and whether that can."
                yield seen.pointer(pointers.ENDLESS, loop, advice)


def _lasting_changes(seen: Evidence) -> Iterator[Pointer]:
    for node in filter(seen.has_run, seen.sites):
        if holder := _changed_by(node):
            kinds = seen.watcher.values.get(holder, ())  # `np.append` doesn't change `np`
            is_data = holder is node or any(issubclass(kind, CONTAINERS) for kind in kinds)
            if is_data and (pointer := _lasting(seen, holder)):
                yield pointer


def _lasting(seen: Evidence, holder: Node) -> Pointer | None:
    if not (why := _why_it_lasts(seen, holder)):
        return None
    advice = f"`{ast.unparse(holder)}` {why}. Look at what else sees the change."
    return seen.pointer(pointers.LASTING, holder, advice)


def _changed_by(node: Node) -> Node:
    """The variable or attribute that this sets, or whose contents it changes."""
    match node:
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            return node
        case ast.Subscript(value=holder, ctx=ast.Store() | ast.Del()):
            pass
        case ast.Call(func=ast.Attribute(value=holder)) if called_by(node) in CHANGING:
            pass
        case _:
            return None
    while isinstance(holder, ast.Subscript):
        holder = holder.value
    return holder


def _why_it_lasts(seen: Evidence, holder: Node) -> str:
    """Empty if it is gone when the call ends."""
    functions = seen.around(holder, *FUNCTIONS)
    match holder, functions, seen.around(holder, ast.ClassDef):
        case ast.Attribute(value=ast.Name(id=whose), attr=attribute), [_, *_], [owner, *_]:
            lines = ast.Module([line for line in owner.body if isinstance(line, ast.Assign)], [])
            fields = (node for node in ast.walk(owner) if isinstance(node, ast.Attribute))
            own = {field.attr for field in fields if isinstance(field.ctx, ast.Store)}
            if whose == owner.name or (attribute in bound_in(lines) and attribute not in own):
                return "belongs to the class, and so to all of its instances"
        case ast.Name(id=variable), [function, *outer], _:
            is_rebound = isinstance(seen.sites[holder].parent, ast.Assign)
            if variable in _with_made_defaults(function.args) and not is_rebound:
                return "has a default that is made once, and kept from call to call"
            scopes = (n for n in ast.walk(function) if isinstance(n, ast.Global | ast.Nonlocal))
            declared = chain.from_iterable(line.names for line in scopes)
            is_foreign = variable in declared or variable not in bound_in(function)
            if is_foreign and (not outer or _is_passed_on(function, outer[-1])):
                return "is made outside this function, and shared by all of its calls"
    return ""


def _with_made_defaults(arguments: Node) -> list[str]:
    defaults = zip(arguments.args[::-1], arguments.defaults[::-1], strict=False)
    made = (ast.List, ast.Dict, ast.Set, ast.Call)
    return [parameter.arg for parameter, value in defaults if isinstance(value, made)]


def _is_passed_on(inner: Node, outer: Node) -> bool:
    """As a task is. A helper that is only called may well change its caller's variables."""
    passed = (each for node in ast.walk(outer) if isinstance(node, ast.Call) for each in node.args)
    return any(
        each is inner or getattr(each, "id", 0) == getattr(inner, "name", 1) for each in passed
    )


def _warnings(seen: Evidence) -> Iterator[Pointer]:
    """Such as Streaming's, of an option that does nothing."""
    for warning in (each for _, result, _ in seen.failures for each in result.warned):
        advice = shorten(str(warning.message), pointers.LONGEST_TEXT)
        if places := seen.places_at(warning.filename, warning.lineno, advice):
            yield Pointer(pointers.WARNED, places)


def _costs(seen: Evidence) -> Iterator[Pointer]:
    for case, result, log in seen.failures:
        if isinstance(result.error, Exception) or not seen.cases.excess:
            continue
        if excess := seen.trials.ask(seen.cases.excess, case):
            if places := _spenders(seen, excess, [node for node, _ in log]):
                yield Pointer(pointers.COSTLY, places)
        elif result.error:  # it may be endless, and so may the next
            return


def _spenders(seen: Evidence, excess: Excess, ran: list[Node]) -> list[Place]:
    jobs = [node for node in ran if called_by(node) in STARTS_A_JOB and node.args]
    if excess.kind in ("outputs", "jobs"):
        return [seen.place(job, COSTS[excess.kind]) for job in jobs[-1:]]
    costliest = [job for job in jobs if excess.mapper in names_in(job.args[0])]
    emits = Counter(
        line
        for line in filter(emitted_by, ran)
        if excess.mapper in (each.name for each in seen.around(line, ast.FunctionDef, ast.ClassDef))
    )
    if excess.mapper == "<lambda>" and excess.kind != "combiner":
        mappers = [job.args[0] for job in jobs if isinstance(job.args[0], ast.Lambda)]
        return [seen.place(mappers[0], COSTS[excess.kind])] if len(set(mappers)) == 1 else []
    if excess.kind == "combiner" or not emits:
        return [seen.place(job, COSTS["combiner"]) for job in costliest[:1]]
    [(busiest, _)] = emits.most_common(1)
    if excess.kind == "pairs":
        return [seen.place(busiest, COSTS["pairs"])]
    key = next(iter(getattr(emitted_by(busiest), "elts", ())), busiest)
    bare = [job for job in costliest if all(each.arg != "combiner" for each in job.keywords)]
    return [seen.place(key, COSTS["keys"]), *(seen.place(j, COSTS["combiner"]) for j in bare[:1])]


def _unused_parameters(seen: Evidence) -> Iterator[Pointer]:
    """A function, or the last of all. Others, such as a line's number, are rightly left alone."""
    for node in seen.sites:
        if isinstance(node, ast.FunctionDef) and seen.has_run(node.body[0]):
            given = seen.watcher.variables[node.body[0]]
            own = [each for each in node.args.args if each.arg != "self"]
            unused = [each for each in own if each.arg not in names_in(node)]
            for parameter in unused:
                if any(map(callable, given[parameter.arg].values())):
                    advice = "It is a function. Look at what the exercise says that it is for."
                    yield seen.pointer(pointers.UNUSED, parameter, advice)
            if own and unused == own:
                advice = "Nor does it use any other. Look at what its answer is worked out from."
                yield seen.pointer(pointers.UNUSED, own[-1], advice)
