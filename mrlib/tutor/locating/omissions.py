"""Edits that add what was left out: a call, a condition, the empty case, a last `return`."""

import ast
import builtins
from collections.abc import Iterator, MappingView
from contextlib import suppress
from itertools import product
from types import GeneratorType

from mrlib.tutor.locating.clues import SENTENCE_MARKS
from mrlib.tutor.locating.context import LOOPS, NUMBERS, Change, Context
from mrlib.tutor.locating.steps import OutOfSteps
from mrlib.tutor.locating.terms import function_of, is_small
from mrlib.tutor.locating.trees import (
    Node,
    as_target,
    bound_in,
    build,
    changed,
    is_idle,
    name,
    names_in,
    replaced_everywhere,
)

COLLECTIONS = (list, tuple, set, dict, range, GeneratorType, map, filter, zip, MappingView)
EMPTY = ("0", "[]", "''", "{}", "()", "set()")
SORT_KEYS = ("p[1]", "p[0]", "-p[1]", "p", "len(p)", "(-p[1], p[0])", "(-p[0], p[1])", "p[::-1]")
CASE = "Look at the capital and small letters in this value."
ORDER = "Look at the order of the items here."
PART = "Look at whether you want the whole of this, or a part."
TIES = "Look at what becomes of items that tie here."
GOES_ON = "Look at whether the loop should go on once this is true."
NUDGE = "Look at this number: work it out by hand."
GUARD = "This is done every time. Look at whether it sometimes shouldn't be."
STEP = "Look at this value: a step is missing before it is used."
TYPE = "Look at the type of this value."
REPEATS = "Look at whether an item can be here more than once."
# Edits with this advice can undo a mistake that lies elsewhere, or fit the cases by luck.
LOOSE = (ORDER, PART, REPEATS, STEP, NUDGE, GOES_ON)
# What may be missing around a value X, by its type.
WRAPPERS: list[tuple[tuple[type, ...], str, tuple[str, ...]]] = [
    ((str,), CASE, ("X.lower()", "X.upper()")),
    ((str,), "Look at what is at the ends of this string.", ("X.strip()",)),
    ((str,), "This is one string. Look at whether you want it whole.", ("X.split()",)),
    ((str, float), TYPE, ("int(X)",)),
    ((int,), TYPE, ("str(X)", "range(X)")),
    (COLLECTIONS, ORDER, ("sorted(X)", "sorted(X, reverse=True)")),
    ((str, list, tuple), ORDER, ("X[::-1]",)),
    (COLLECTIONS, REPEATS, ("set(X)", "sorted(set(X))")),
    (COLLECTIONS, STEP, ("sum(X)", "max(X)", "min(X)")),
    ((str, list, tuple, set, dict), STEP, ("len(X)",)),
    ((*COLLECTIONS, reversed, type(reversed([]))), TYPE, ("list(X)", "tuple(X)", "''.join(X)")),
    ((str, list, tuple, range), PART, ("X[0]", "X[1]", "X[-1]", "X[1:]", "X[:-1]")),
    (
        (dict,),
        "Look at which parts of this dict you get.",
        ("X.items()", "list(X.items())", "X.values()"),
    ),
    (NUMBERS, "Look at the sign of this value.", ("-X", "abs(X)")),
    (NUMBERS, NUDGE, ("X + 1", "X - 1", "1 - X")),
]


def wrappers(at: Context) -> Iterator[Change]:
    if not at.is_value() or isinstance(at.node, ast.Constant) or _is_only_shown(at):
        return
    for kinds, advice, templates in WRAPPERS:
        if at.was(*kinds) and not at.was(bool) and not isinstance(at.node, ast.Tuple):
            for template in templates:
                if not _can_stand(template, at):
                    continue
                new = build(template, X=at.node)
                if advice == ORDER and _ranks(at.parent):  # which undoes any order but that of ties
                    yield Change(new, TIES, _key_of(at.parent))
                else:
                    yield Change(new, advice)
    if isinstance(at.node, ast.Tuple):
        yield Change(build("tuple(sorted(X))", X=at.node), ORDER)
    if at.was(str):
        advice, marks = "Look at the punctuation that this string may hold.", at.clues.marks
        yield Change(build(f"X.rstrip({marks!r})", X=at.node), advice)
        yield Change(build(f"X.strip({marks!r})", X=at.node), advice)
        for mark in marks if marks != SENTENCE_MARKS else "":
            yield Change(build(f"X.split({mark!r})[0]", X=at.node), advice)
    if at.was(list, tuple) and at.site.field == "iter":
        for template in ("range(len(X))", "enumerate(X)"):
            advice = "Look at whether this loop needs the items, or their positions."
            yield Change(build(template, X=at.node), advice)
    if at.was(list, tuple) and at.site.field == "args":
        yield Change(
            ast.Starred(at.node, ast.Load()), "Look at how many arguments this call takes."
        )
    if isinstance(
        at.parent, (ast.Return, ast.Yield, ast.AugAssign, ast.BinOp, ast.Tuple, ast.Assign)
    ):
        yield Change(
            build("[X]", X=at.node), "Look at whether this is one item, or a list of them."
        )


def _can_stand(template: str, at: Context) -> bool:
    """Tried on a value that was seen here, which costs far less than a run."""
    for sample in at.samples():
        if not is_small(sample):
            return True
        with suppress(Exception, OutOfSteps):
            if at.accepts(function_of(template)(sample, None)):
                return True
    return False


def both_sides(at: Context) -> Iterator[Change]:
    match at.node:
        case ast.Compare(left=left, comparators=[right]) if at.was(str, list, tuple, node=left):
            for template in ("len(X)", "X.lower()", "X[0]", "X[1]"):
                sides = {"left": build(template, X=left), "comparators": [build(template, X=right)]}
                advice = "Look at what it is about these two that should be compared."
                yield Change(changed(at.node, **sides), advice)


def repeated_calls(at: Context) -> Iterator[Change]:
    """A call that the function makes elsewhere is needed here too."""
    function = at.site.enclosing(ast.FunctionDef)
    if not (function and at.is_value() and at.samples()) or isinstance(at.node, ast.Constant):
        return
    for call in ast.walk(function.node):
        match call:
            case ast.Call(func=ast.Name(id=called), args=[*first, last]):
                is_new = called not in vars(builtins) and call not in (at.node, at.parent)
                if is_new and at.was(*map(type, at.samples(last))):
                    yield Change(changed(call, args=[*first, at.node]), STEP)
                if is_new and isinstance(at.node, ast.Call) and at.node.args:
                    advice = "Look at whether this is the function that you mean."
                    yield Change(changed(call, args=[*first, at.node.args[-1]]), advice)


def borrowings(at: Context) -> Iterator[Change]:
    """A 1 stands where an amount should: a part of a tuple, or one that is used elsewhere."""
    if not (isinstance(at.node, ast.Constant) and at.node.value == 1 and at.was(int)):
        return
    if at.site.field in ("value", "right") and (function := at.site.enclosing(ast.FunctionDef)):
        amounts = [build("Y[-1]", Y=name(variable)) for variable in at.variables(tuple)]
        amounts += [
            line.value
            for line in ast.walk(function.node)
            if isinstance(line, ast.AugAssign) and not isinstance(line.value, ast.Constant)
        ]
        for amount in amounts:
            yield Change(amount, "Look at whether this number is the same for every item.")


def _is_only_shown(at: Context) -> bool:
    call = at.site.enclosing(ast.Call)
    return call is not None and getattr(call.node.func, "id", "") == "print"


def unused_variables(at: Context) -> Iterator[Change]:
    """Bring in a variable where there is none, or one more."""
    if not at.is_value() or _is_only_shown(at):
        return
    node = at.node
    advice = "Look at whether this is the value that you mean."
    if not isinstance(node, (ast.Name, ast.Compare, ast.BoolOp)):
        kinds = [] if isinstance(at.parent, ast.Tuple) else map(type, at.samples())
        yield from (Change(name(variable), advice) for variable in at.fitting(at.variables(*kinds)))
    if isinstance(at.parent, ast.Tuple) and not isinstance(node, ast.Constant):
        yield Change(ast.Constant(1), advice)
    if isinstance(at.parent, (ast.Return, ast.Yield)) and not isinstance(node, ast.Tuple):
        advice = "Look at how many parts this should have."
        for part in [*map(name, at.variables()), ast.Constant(1)]:
            yield Change(build("(Y, X)", X=node, Y=part), advice)
            yield Change(build("(X, Y)", X=node, Y=part), advice)
    if at.was(*NUMBERS) and not at.was(bool):
        yield from _calculations(at)
    if isinstance(node, ast.Name) and at.was(int):
        advice = f"Look at whether `{node.id}` is the item, or only its position."
        for variable in map(name, at.variables(list, tuple, str)):
            yield Change(build("Y[X]", X=node, Y=variable), advice)
    if at.was(list, tuple, str):
        for variable in map(name, at.variables(int)) if not isinstance(node, ast.Tuple) else ():
            yield Change(build("X[:Y]", X=node, Y=variable), PART)
            yield Change(build("X[Y]", X=node, Y=variable), PART)


def _calculations(at: Context) -> Iterator[Change]:
    numbers = [*at.clues.settings, *at.variables(*NUMBERS)]
    other = "Look at whether this is the number that you mean."
    more = "Look at this number: something is missing from its calculation."
    choices = [(at.variables(str, list, tuple), other, ["len(Y)", "sum(Y)"])]
    if isinstance(at.node, ast.Constant):
        choices.append((numbers, other, ["Y - 1", "1 - Y"]))
    else:
        choices.append((numbers, more, ["X + Y", "X - Y", "X * Y", "X / Y", "X % Y"]))
        choices.append((at.variables(list, tuple), more, ["X / len(Y)", "X / sum(Y)"]))
        if at.site.enclosing(ast.Slice) or isinstance(at.parent, ast.Call):
            choices.append((at.variables(int), more, ["X + Y - 1", "X - Y + 1"]))
    for variables, advice, templates in choices:
        for variable, template in product(variables, templates):
            yield Change(build(template, X=at.node, Y=name(variable)), advice)


def attributes(at: Context) -> Iterator[Change]:
    """An object of the lesson's stands where one of its fields should."""
    if at.is_value():
        for sample in at.samples()[:1]:
            if type(sample).__module__ != "builtins":
                fields = [field for field in dir(sample) if not field.startswith("_")]
                for field in fields if len(fields) <= 8 else []:
                    yield Change(ast.Attribute(at.node, field, ast.Load()), PART)


def orderings(at: Context) -> Iterator[Change]:
    if not (function := _ranks(node := at.node)):
        return
    others = [keyword for keyword in node.keywords if keyword.arg != "key"]
    backward = [ast.keyword("reverse", ast.Constant(True))]
    if function.startswith("sort"):
        advice = "Look at which way this sorts."
        yield Change(changed(node, keywords=node.keywords + backward), advice)
    elif len(node.args) == 1:
        fallback = [*node.keywords, ast.keyword("default", ast.Constant(0))]
        yield Change(changed(node, keywords=fallback), "Look at what this does with no items.")
    for key in SORT_KEYS:
        keywords = [*others, ast.keyword("key", build(f"lambda p: {key}"))]
        advice = "Look at what the items are compared by."
        yield Change(changed(node, keywords=keywords), advice, _key_of(node))
        if key.startswith("(") and others:  # `reverse` turns the ties round too
            yield Change(changed(node, keywords=keywords[-1:]), TIES)


def _ranks(node: Node) -> str:
    """The function's name, if this is a call that compares items."""
    match node:
        case ast.Call(func=ast.Name(id=function) | ast.Attribute(attr=function)):
            return function if function in ("sorted", "sort", "max", "min") else ""
    return ""


def _key_of(call: Node) -> Node:
    keys = (each for each in call.keywords if each.arg == "key" and hasattr(each, "lineno"))
    return next(keys, call)


def starting_values(at: Context) -> Iterator[Change]:
    holder = at.site.above if isinstance(at.parent, ast.Tuple) else at.site
    if not (holder and isinstance(holder.parent, ast.Assign) and holder.field == "value"):
        return
    advice = "Look at the value that this starts from. Does it suit every case?"
    if not names_in(at.node):
        for template in ("float('-inf')", "float('inf')", *EMPTY):
            yield Change(build(template), advice)
        for variable in map(name, at.variables(list, tuple)):
            yield Change(build("Y[0]", Y=variable), advice)
    elif isinstance(at.node, ast.Name) and at.was(list):
        advice = "This gives the same list a second name. Look at what happens when it changes."
        yield Change(build("list(X)", X=at.node), advice)


def fresh_starts(at: Context) -> Iterator[Change]:
    """A variable is added to, but the function never gives it a first value."""
    match at.node:
        case (
            ast.AugAssign(target=ast.Name() as grown)
            | ast.Attribute(value=ast.Name() as grown, attr="append" | "extend" | "add")
            | ast.Subscript(value=ast.Name() as grown, ctx=ast.Store())
        ) if grown.id not in at.variables() and (function := at.site.enclosing(ast.FunctionDef)):
            body = [line for line in function.node.body if not isinstance(line, ast.Global)]
            advice = f"Look at what `{grown.id}` holds when a call of the function begins."
            for value in EMPTY:
                new = changed(function.node, body=[build(f"{grown.id} = {value}"), *body])
                yield Change(new, advice, grown, function)


def missing_resets(at: Context) -> Iterator[Change]:
    """A loop adds to a total that still holds what an earlier one added."""
    match at.node, at.site.enclosing(*LOOPS):
        case ast.AugAssign(target=ast.Name() | ast.Attribute() as total), loop if loop:
            reset = ast.Assign([total], ast.Constant(0))
            advice = "Look at what this holds when the loop begins."
            yield Change([reset, loop.node], advice, total, loop)


def missing_selves(at: Context) -> Iterator[Change]:
    """One method sets a variable of its own, and another looks for it."""
    node, owner = at.node, at.site.enclosing(ast.ClassDef)
    if owner and isinstance(node, ast.Name) and isinstance(at.parent, ast.Assign):
        uses = [n for n in ast.walk(owner.node) if isinstance(n, ast.Name) and n.id == node.id]
        if isinstance(node.ctx, ast.Store):
            kept = {use: ast.Attribute(name("self"), node.id, use.ctx) for use in uses}
            advice = "Look at whether this variable outlives the call that sets it."
            yield Change(replaced_everywhere(owner.node, kept.get), advice, node, owner)


def length_guards(at: Context) -> Iterator[Change]:
    """A condition looks at a position that may not be there."""
    for part in ast.walk(at.node) if at.site.field in ("test", "ifs") else ():
        match part:
            case ast.Subscript(value=ast.Name() as whole, slice=ast.Constant(value=int()) as index):
                new = build("len(X) > Y and Z", X=whole, Y=index, Z=at.node)
                yield Change(new, "Look at whether this position is always there.", part)


def missing_keys(at: Context) -> Iterator[Change]:
    node = at.node
    if isinstance(node, ast.Subscript) and at.is_value() and at.was(dict, node=node.value):
        for template in ("X.get(Y, 0)", "X.setdefault(Y, [])"):
            advice = "Look at what happens here the first time that a key is met."
            yield Change(build(template, X=node.value, Y=node.slice), advice)


def conditions(at: Context) -> Iterator[Change]:
    """A step is done for every item, and should be for only some."""
    advice = "This is done for every item. Look at whether some should be left out."
    match node := at.node:
        case ast.Expr(value=ast.Yield()) if not at.site.enclosing(*LOOPS):
            for test in _tests(at):
                yield Change(ast.If(test, [node], []), GUARD)
        case ast.Expr() | ast.AugAssign() if at.site.enclosing(*LOOPS):
            for test in _tests(at):
                yield Change(ast.If(test, [node], []), advice)
        case ast.comprehension(target=ast.Name(id=item)):
            for test in (name(item), build("X is not None", X=name(item))):
                yield Change(changed(node, ifs=[*node.ifs, test]), advice, node.iter)
        case ast.If(test=test):
            for other in _tests(at):
                advice = "Look at what else this condition lets through."
                yield Change(changed(node, test=build("Y and X", X=test, Y=other)), advice, test)


def _tests(at: Context) -> Iterator[Node]:
    used = set(names_in(at.node))
    yield from (name(variable) for variable in at.variables(str, list, tuple, type(None)))
    yield from (name(variable) for variable in at.variables(*NUMBERS) if variable in used)
    for text, items in product(at.clues.own_strings, at.variables(list)):
        yield from (build(f"{text!r} {operator} {items}") for operator in ("in", "not in"))
    for item in at.variables():
        for seen in at.variables(list, set):
            if item != seen and {item, seen} <= used:
                yield build("X not in Y", X=name(item), Y=name(seen))
    for part in ast.walk(at.node):
        if isinstance(part, ast.Attribute) and at.was(type(None), node=part):
            yield build("X is not None", X=part)
        elif isinstance(part, (ast.Call, ast.Subscript)) and at.was(int, str, node=part):
            yield part


def empty_cases(at: Context) -> Iterator[Change]:
    if not isinstance(function := at.node, ast.FunctionDef):
        return
    for parameter in function.args.args:
        samples = at.samples_of(parameter.arg, function)
        if any(isinstance(sample, (list, tuple, str, dict)) for sample in samples):
            advice = f"Look at what the function does when `{parameter.arg}` is empty."
            for answer in (None, *at.clues.answers):
                guard = build(f"if len(X) == 0: return {answer!r}", X=name(parameter.arg))
                yield Change(changed(function, body=[guard, *function.body]), advice, parameter)


def last_returns(at: Context) -> Iterator[Change]:
    if not isinstance(function := at.node, ast.FunctionDef):
        return
    *_, last = [function, *(line for line in function.body if not is_idle(line))]
    if isinstance(last, ast.Return) or any(isinstance(part, ast.Yield) for part in ast.walk(last)):
        return
    variables = [(variable, at.samples_of(variable, function)) for variable in bound_in(function)]
    answers = [name(variable) for variable, _ in variables]
    answers += [build(repr(answer)) for answer in at.clues.answers]
    for variable, samples in variables:
        if any(isinstance(sample, (list, tuple, str)) for sample in samples):
            answers.append(build("len(X)", X=name(variable)))
    advice = "Look at what the function gives back when it gets to the end of this."
    for answer in answers:
        yield Change(changed(function, body=[*function.body, ast.Return(answer)]), advice, last)


def loop_steps(at: Context) -> Iterator[Change]:
    match node := at.node:
        case ast.While(test=test, body=body):
            advice = "Look at what brings this loop nearer to its end on each turn."
            counters = [variable for variable in at.variables(int) if variable in names_in(test)]
            for counter in map(name, counters):
                for operator in (ast.Add(), ast.Sub()):
                    step = ast.AugAssign(as_target(counter), operator, ast.Constant(1))
                    yield Change(changed(node, body=[*body, step]), advice, test)
        case ast.If(body=body) if at.site.enclosing(*LOOPS):
            yield Change(changed(node, body=[*body, ast.Break()]), GOES_ON, node.test)


def missing_updates(at: Context) -> Iterator[Change]:
    """A loop compares its item with a variable that should follow it, and never changes."""
    if not (isinstance(loop := at.node, ast.For) and at.site.position):
        return
    earlier = ast.Module(getattr(at.parent, at.site.field)[: at.site.position], [])
    for variable, item in product(bound_in(earlier), names_in(loop.target)):
        is_fixed = variable in names_in(ast.Module(loop.body, [])) and variable not in bound_in(
            loop
        )
        if is_fixed and variable in at.variables(*map(type, at.samples_of(item, loop))):
            advice = f"Look at whether `{variable}` should stay the same all through this loop."
            yield Change(changed(loop, body=[*loop.body, build(f"{variable} = {item}")]), advice)


def missing_parts(at: Context) -> Iterator[Change]:
    if isinstance(node := at.node, ast.Tuple) and at.is_value() and len(node.elts) < 4:
        for variable in at.variables():
            for end in (0, len(node.elts)) if variable not in names_in(node) else ():
                parts = [*node.elts[:end], name(variable), *node.elts[end:]]
                yield Change(changed(node, elts=parts), "Look at how many parts this should have.")


def missing_arguments(at: Context) -> Iterator[Change]:
    if isinstance(node := at.node, ast.Call) and len(node.args) < 3 and not _is_only_shown(at):
        unused = [each for each in at.variables(*NUMBERS, str) if each not in names_in(node)]
        for extra in map(build, ["0", "1", "[]", *unused]):
            advice = "Look at whether this call is given all that it needs."
            yield Change(changed(node, args=[*node.args, extra]), advice)


def early_exits(at: Context) -> Iterator[Change]:
    if isinstance(node := at.node, ast.If) and not node.orelse:
        leave = ast.Continue() if at.site.enclosing(*LOOPS) else ast.Return(None)
        advice = "Look at whether the lines further down should still run once this is true."
        yield Change(changed(node, body=[*node.body, leave]), advice, node.test)
