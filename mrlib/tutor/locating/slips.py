"""Edits that put right a slip in an expression: something is there, but it is the wrong thing."""

import ast
import builtins
import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import combinations, permutations, product
from types import BuiltinFunctionType, FunctionType
from typing import Any

from mrlib.tutor.locating.context import NUMBERS, Change, Context
from mrlib.tutor.locating.trees import (
    PRINT,
    Node,
    build,
    called_by,
    changed,
    name,
    names_in,
    replaced_everywhere,
    sites,
    swapped,
    without,
)

ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
COMPARISONS: dict[type, tuple[type, ...]] = {
    **dict.fromkeys(ORDERINGS, ORDERINGS),
    ast.Eq: (*ORDERINGS, ast.In),
    ast.NotEq: (*ORDERINGS, ast.NotIn),
    ast.In: (ast.NotIn, ast.Eq),
    ast.NotIn: (ast.In, ast.NotEq),
    ast.Is: (ast.Eq, ast.IsNot),
    ast.IsNot: (ast.NotEq, ast.Is),
}
FALSY = "Zero and empty values count as false too. Look at whether they should here."
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
FUNCTIONS = (
    "min max",
    "sum len max",
    "any all",
    "sorted list set tuple reversed",
    "int float round",
)
METHODS = (
    *("append extend add", "strip rstrip lstrip", "lower upper title", "split splitlines"),
    *("isalpha isalnum isdigit", "startswith endswith", "find rfind index count"),
    *("partition rpartition split rsplit", "keys values items", "remove pop", "sort reverse"),
    *("get setdefault", "match search fullmatch findall", "floor ceil", "log log2 log10"),
)


def comparisons(at: Context) -> Iterator[Change]:
    if not isinstance(node := at.node, ast.Compare):
        return
    advice = "Look at this comparison: which way it goes, and what it says of equal values."
    for position, operator in enumerate(node.ops):
        if not isinstance(operator, ORDERINGS[:4]):
            advice = "Look at this comparison: when is it true, and when should it be?"
        for other in COMPARISONS[type(operator)]:
            if not isinstance(operator, other):
                operators = [*node.ops[:position], other(), *node.ops[position + 1 :]]
                yield Change(changed(node, ops=operators), advice)
    turned = changed(node, left=node.comparators[0], comparators=[node.left])
    match node.ops:
        case [ast.In() | ast.NotIn()]:
            yield Change(turned, "Look at which of these two is searched for in which.")
        case [ast.Eq() | ast.Is()] if getattr(node.comparators[0], "value", None) is True:
            yield Change(node.left, "A value can count as true, and still not equal `True`.")
        case [ast.Eq()] if at.was(str, list, tuple, node=node.left):
            yield Change(changed(turned, ops=[ast.In()]), advice)


def ties(at: Context) -> Iterator[Change]:
    """Two things are compared by the same measure, and nothing settles a tie."""
    match node := at.node:
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            ours, theirs = set(names_in(left)), set(names_in(right))
            one, other = sorted(ours - theirs), sorted(theirs - ours)
            is_measure = isinstance(left, (ast.Subscript, ast.Call)) and type(left) is type(right)
            if is_measure and isinstance(operator, ORDERINGS[:4]) and len(one) == len(other) == 1:
                for first, second in permutations([*one, *other]):
                    sides = build(f"(X, {first}), (Y, {second})", X=left, Y=right).elts
                    new = changed(node, left=sides[0], comparators=sides[1:])
                    yield Change(new, "Look at what this comparison does with a tie.")


def arithmetic(at: Context) -> Iterator[Change]:
    if not isinstance(node := at.node, (ast.BinOp, ast.AugAssign)):
        return
    if isinstance(node, ast.BinOp):
        advice = "Look at whether this part belongs in the calculation."
        yield Change(node.left, advice, node.right)
        yield Change(node.right, advice, node.left)
    for other in ARITHMETIC:
        if not isinstance(node.op, other):
            yield Change(changed(node, op=other()), "Look at the operator here.", _operator(node))
    if isinstance(node, ast.AugAssign):
        return
    left, right = node.left, node.right
    if not (isinstance(node.op, (ast.Add, ast.Mult)) and at.was(*NUMBERS)):
        yield Change(changed(node, left=right, right=left), "Look at the order of these two parts.")
    advice = "Look at the order in which these operations are done."
    if isinstance(left, ast.BinOp):
        yield Change(changed(left, right=changed(node, left=left.right)), advice)
    if isinstance(right, ast.BinOp):
        yield Change(changed(right, left=changed(node, right=right.left)), advice)


def operators_for_calls(at: Context) -> Iterator[Change]:
    """An operator stands where a function that was passed in should do the work."""
    match at.node:
        case ast.BinOp(left=left, right=right):
            forms = ["F(X, Y)"]
        case ast.Call(func=ast.Name(id=called), args=[left, right]) if at.was(bool):
            if called in at.variables():  # and the other way round
                advice = "Look at whether this is the test that should decide."
                yield Change(build("X == Y", X=left, Y=right), advice)
            return
        case ast.Compare(left=left, comparators=[right]):
            forms = ["F(X, Y)", "F(Y, X)", "not F(X, Y)", "not F(Y, X)", "F(X, Y) == F(Y, X)"]
        case _:
            return
    for function, form in product(at.variables(FunctionType, BuiltinFunctionType), forms):
        advice = "Look at whether Python's own operator is what should decide this."
        yield Change(build(form, F=name(function), X=left, Y=right), advice)


def _operator(node: Node) -> Node:
    """Where there are several, a mark on what lies between this one's operands."""
    match node:
        case ast.BinOp(left=left, right=right) if hasattr(left, "lineno"):
            has_several = isinstance(left, ast.BinOp) or isinstance(right, ast.BinOp)
            if has_several and left.end_lineno == getattr(right, "lineno", 0):
                between = {"col_offset": left.end_col_offset, "end_col_offset": right.col_offset}
                return changed(right, end_lineno=right.lineno, **between)
    return node


def logic(at: Context) -> Iterator[Change]:
    match node := at.node:
        case ast.BoolOp(op=operator, values=values):
            other = ast.Or() if isinstance(operator, ast.And) else ast.And()
            yield Change(changed(node, op=other), "Look at how these conditions are joined.")
            if isinstance(first := values[0], ast.Compare) and len(first.ops) == 1:
                whole = [
                    part if isinstance(part, ast.Compare) else changed(first, comparators=[part])
                    for part in values
                ]
                advice = "Each side of `and` or `or` is a test on its own. Look at what each tests."
                if whole != values:
                    yield Change(changed(node, values=whole), advice)
                    yield Change(changed(node, values=whole, op=other), advice)
            for position, part in enumerate(values):
                rest = without(values, position)
                new = changed(node, values=rest) if len(rest) > 1 else rest[0]
                yield Change(new, "Look at whether this condition is wanted.", part)
        case ast.UnaryOp(op=ast.Not()):
            yield Change(node.operand, "Look at which way round this condition is.")
            if at.was(type(None), node=node.operand):
                yield Change(build("X is None", X=node.operand), FALSY)
        case ast.UnaryOp(op=ast.USub()):
            yield Change(node.operand, "Look at the sign of this value.")
        case ast.IfExp():
            advice = "Look at whether there should be a choice here."
            yield Change(node.body, advice)
            yield Change(node.orelse, advice)
        case ast.comprehension(ifs=tests):
            for position, test in enumerate(tests):
                new = changed(node, ifs=without(tests, position))
                yield Change(new, "Look at what this condition leaves out.", test)
        case ast.Call(func=ast.Name(id="all"), args=[ast.Name() as items]):
            yield Change(build("None not in X", X=items), FALSY)
    if at.is_condition() and at.was(type(None)):
        yield Change(build("X is not None", X=node), FALSY)
    if at.is_condition() and not isinstance(node, (ast.UnaryOp, ast.Compare, ast.Constant)):
        yield Change(build("not X", X=node), "Look at which way round this condition is.")


def constants(at: Context) -> Iterator[Change]:
    if not (isinstance(at.node, ast.Constant) and at.is_value()):
        return
    value = at.node.value
    others: list[Any] = []
    advice = "Look at this value."
    if isinstance(value, bool):
        others = [not value]
    elif isinstance(value, NUMBERS):
        others, advice = (
            [value + 1, value - 1, 0, 1, -1, -value, 10 * value],
            "Look at this number.",
        )
    elif isinstance(value, str):
        others, advice = _other_strings(value, at), "Look at this string, character by character."
    if called_by(at.parent) == "range" and at.site.position == 0:
        others = [other for other in others if other != -1]  # it wraps round, and fits by luck
    for other in dict.fromkeys(others):
        if other != value:
            yield Change(ast.Constant(other), advice)
    if isinstance(value, str) and re.fullmatch("0|[1-9][0-9]{0,9}|True|False|None", value):
        yield Change(build(value), "Look at the type of this value.")
    elif type(value) is int and isinstance(at.parent, ast.Compare):
        yield Change(ast.Constant(str(value)), "Look at the type of this value.")


def _other_strings(text: str, at: Context) -> list[str]:
    others = [text.lower(), text.upper(), *get_close_matches(text, at.clues.strings, cutoff=0.5)]
    if len(text) <= 12:
        others += [text[:position] + text[position + 1 :] for position in range(len(text))]
    if isinstance(at.parent, (ast.Compare, ast.Dict)):
        others += at.clues.own_strings
    if text in (" ", ","):
        others.append("\t")
    if text.startswith("-k"):  # Hadoop's options for a key's fields
        others += [text + "n", text + "r", text[:-1], " ".join(text.split()[::-1])]
        others.append(text.translate(str.maketrans("12", "21")))
    if not text:
        others.append(" ")
    if not any(map(str.isalnum, text)):
        others += [text + mark for mark in (at.clues.marks, *at.clues.marks)]
    return others


def fixed_values(at: Context) -> Iterator[Change]:
    """Something from the example stands where a variable should. 0 and 1 seldom come from there."""
    if isinstance(at.node, ast.Constant) and at.is_value() and at.node.value not in (0, 1, None):
        for other in [*at.clues.settings, *at.variables(*((str,) if at.was(str) else NUMBERS))]:
            yield Change(name(other), "Look at whether this value is the same in every case.")
    if isinstance(at.node, ast.Tuple | ast.List) and at.site.field == "iter":
        for count in map(name, at.variables(int)):
            advice = "Look at whether these items are the same in every case."
            yield Change(build("range(Y)", Y=count), advice)


def exchanged_names(at: Context) -> Iterator[Change]:
    """Two variables are each taken for the other, all through a statement or a function."""
    if not isinstance(at.node, ast.stmt) or isinstance(at.node, ast.ClassDef):
        return
    uses = [site.node for site in sites(at.site) if isinstance(site.node, ast.Name)]
    kinds = {use.id: set(map(type, at.samples_of(use.id, at.node))) for use in uses}
    known = at.variables()
    if isinstance(at.node, ast.FunctionDef):
        known = [each.arg for each in at.node.args.args]
    variables = [each for each in known if each in kinds]
    for one, other in combinations(variables, 2):
        if kinds[one] == kinds[other]:
            names = {one: other, other: one}
            new = {use: changed(use, id=names[use.id]) for use in uses if use.id in names}
            advice = (
                "Look at whether this variable, and another like it, each stand where they should."
            )
            yield Change(replaced_everywhere(at.node, new.get), advice, next(iter(new)))


def names(at: Context) -> Iterator[Change]:
    if not isinstance(node := at.node, ast.Name):
        return
    variables = at.variables()
    if isinstance(node.ctx, ast.Store) and isinstance(at.parent, (ast.Assign, ast.AugAssign)):
        for other in variables:
            if other != node.id:
                yield Change(changed(node, id=other), "Look at which variable is set here.")
    if not isinstance(node.ctx, ast.Load):
        return
    if node.id not in variables and not at.samples():
        known = [*variables, *at.clues.names, *at.clues.settings, *vars(builtins)]
        for other in get_close_matches(node.id, known):
            if other != node.id:
                yield Change(name(other), "Look at how this name is spelled.")
    if at.site.field == "func" or isinstance(at.parent, ast.keyword):
        for other in _relatives(node.id, FUNCTIONS):
            yield Change(name(other), "Look at whether this is the function that you mean.")
    if at.site.field != "func" or node.id in variables:
        for other in at.fitting([*variables, *at.clues.settings]):
            if other != node.id:
                yield Change(name(other), "Look at whether this is the variable that you mean.")


def attributes(at: Context) -> Iterator[Change]:
    if not (isinstance(node := at.node, ast.Attribute) and isinstance(node.ctx, ast.Load)):
        return
    is_called = at.site.field == "func"
    is_method = is_called or any(map(callable, at.samples()))
    advice = f"Look at whether this is the {'method' if is_method else 'attribute'} that you mean."
    for owner in at.samples(node.value)[:1]:
        offered = [attribute for attribute in dir(owner) if not attribute.startswith("_")]
        others = [other for other in _relatives(node.attr, METHODS) if other in offered]
        if node.attr not in offered:
            others += get_close_matches(node.attr, offered)
        if not is_called and len(offered) <= 8:
            others += [other for other in offered if other != node.attr]
        for other in dict.fromkeys(others):
            yield Change(changed(node, attr=other), advice)
    if not is_called:
        if any(map(callable, at.samples())):
            yield Change(build("X()", X=node), "This names a method. Look at whether it is run.")
        yield Change(node.value, advice)


def _relatives(word: str, families: tuple[str, ...]) -> list[str]:
    found = (other for family in families if word in family.split() for other in family.split())
    return [other for other in dict.fromkeys(found) if other != word]


def calls(at: Context) -> Iterator[Change]:
    if not isinstance(node := at.node, ast.Call) or called_by(node) == "print":
        return
    for first, second in combinations(range(len(node.args[:4])), 2):
        new = changed(node, args=swapped(node.args, first, second))
        yield Change(new, "Look at the order of these arguments.")
    advice = "Look at what this argument does to the call."
    for position, argument in enumerate(node.args):
        yield Change(changed(node, args=without(node.args, position)), advice, argument)
    for position, keyword in enumerate(node.keywords):
        yield Change(changed(node, keywords=without(node.keywords, position)), advice, keyword)
    advice = "Look at what this call does to the value, and whether that is wanted."
    if isinstance(node.func, ast.Attribute):
        yield Change(node.func.value, advice)
    for argument in node.args[:2]:
        if not isinstance(argument, (ast.Constant, ast.Starred)):
            yield Change(argument, advice)
    match node.func, node.args:
        case ast.Attribute(value=text, attr="startswith" | "endswith" | "find"), [part]:
            yield Change(build("Y in X", X=text, Y=part), "Look at what this call tests.")
        case ast.Attribute(value=text, attr="strip" | "rstrip" | "lstrip"), _:
            for method in ("rstrip", "strip"):
                new = build(f"X.{method}({at.clues.marks!r})", X=text)
                yield Change(new, "Look at which characters this takes off, and from where.")
        case ast.Attribute(value=items, attr="append"), [ast.Subscript(value=whole) as part]:
            advice = "Look at whether you want one item here, or several."
            yield Change(build("X.extend(Y)", X=items, Y=whole), advice, part)
    advice = "Look at which of these two steps is done first."
    match node.args:
        case [ast.Subscript(value=whole, slice=ast.Slice()) as part]:
            yield Change(changed(part, value=changed(node, args=[whole])), advice)
        case [ast.Call(args=[value]) as inner]:
            yield Change(changed(inner, args=[changed(node, args=[value])]), advice)
    if len(node.args) > 1:
        together = ast.Tuple(node.args, ast.Load())
        yield Change(changed(node, args=[together]), "Look at how many arguments this call takes.")
    if not at.samples() and not node.args:
        yield Change(node.func, "Look at whether this is something that can be called.")
    if not at.samples() and len(node.args) == 1 and at.was(list, tuple, dict, str, node=node.func):
        yield Change(
            build("X[Y]", X=node.func, Y=node.args[0]), "Look at the kind of brackets here."
        )


def separators(at: Context) -> Iterator[Change]:
    """What a script prints between its fields, and parts its lines at."""
    if PRINT not in names_in([*at.site.upward()][-1].node):
        return
    match node := at.node:
        case ast.Call(args=[_, _, *_]) if called_by(node) == PRINT and not node.keywords:
            for between in ("\t", ""):
                new = changed(node, keywords=[ast.keyword("sep", ast.Constant(between))])
                yield Change(new, "Look at what is printed between these parts.")
        case ast.Call(args=[]) if called_by(node) == "split":
            yield Change(changed(node, args=[ast.Constant("\t")]), "Look at where this cuts.")
        case ast.Constant(value=str(text)) if isinstance(at.parent, ast.JoinedStr):
            if text != "\t":
                yield Change(
                    ast.Constant("\t"), "Look at what stands between the parts.", at.parent
                )


def sequences(at: Context) -> Iterator[Change]:
    match node := at.node:
        case ast.Tuple(elts=items) | ast.List(elts=items) if len(items) <= 4:
            for first, second in combinations(range(len(items)), 2):
                new = changed(node, elts=swapped(items, first, second))
                yield Change(new, "Look at the order of these parts.")
            if not at.is_value():
                return
            for position, item in enumerate(items):
                rest = without(items, position)
                new = rest[0] if len(rest) == 1 else changed(node, elts=rest)
                yield Change(new, "Look at whether this part belongs here.", item)
            other = ast.List if isinstance(node, ast.Tuple) else ast.Tuple
            yield Change(other(items, ast.Load()), "Look at the kind of brackets here.")
            yield from _regrouped(node)
        case ast.Set():
            yield Change(ast.Tuple(node.elts, ast.Load()), "Look at the kind of brackets here.")
        case ast.SetComp():
            yield Change(
                ast.ListComp(node.elt, node.generators), "Look at the kind of brackets here."
            )


def _regrouped(node: Node) -> Iterator[Change]:
    advice, items = "Look at how these parts are grouped.", node.elts
    if len(items) == 1:
        yield Change(items[0], advice)
    if len(items) > 2:
        yield Change(changed(node, elts=[items[0], changed(node, elts=items[1:])]), advice)
        yield Change(changed(node, elts=[changed(node, elts=items[:-1]), items[-1]]), advice)
    for position, item in enumerate(items):
        if isinstance(item, ast.Tuple):
            flat = [*items[:position], *item.elts, *items[position + 1 :]]
            yield Change(changed(node, elts=flat), advice)
            if len(items) == 2 and len(item.elts) > 1:
                yield from _exchanged_parts(node, position)


def _exchanged_parts(pair: Node, position: int) -> Iterator[Change]:
    """A part of the key belongs in the value, or the other way round."""
    advice = "Look at which parts go into the key, and which into the value."
    several, other = pair.elts[position], pair.elts[1 - position]
    for number, part in enumerate(several.elts):
        rest = without(several.elts, number)
        less = rest[0] if len(rest) == 1 else changed(several, elts=rest)
        exchanged = changed(several, elts=[*rest[:number], other, *rest[number:]])
        more = build("(X, Y)", X=other, Y=part) if position else build("(Y, X)", X=other, Y=part)
        for halves in ([exchanged, part], [less, more], [less, part]):
            yield Change(changed(pair, elts=halves[::-1] if position else halves), advice)


def subscripts(at: Context) -> Iterator[Change]:
    if not (isinstance(node := at.node, ast.Subscript) and isinstance(node.ctx, ast.Load)):
        return
    index = node.slice
    yield Change(node.value, "Look at whether you want a part here, or the whole.")
    if isinstance(index, ast.Name):
        yield Change(index, f"Look at whether `{index.id}` is a position, or already the item.")
    if any(map(callable, at.samples(node.value))) and not isinstance(index, ast.Slice):
        yield Change(ast.Call(node.value, [index], []), "Look at the kind of brackets here.")
    if isinstance(index, ast.Slice):
        advice = "Look at where this slice starts and ends."
        for field in ("lower", "upper", "step"):
            bound = getattr(index, field)
            for other in [None] if bound else [ast.Constant(1), ast.Constant(-1)]:
                yield Change(changed(node, slice=changed(index, **{field: other})), advice)
        turned = changed(index, lower=index.upper, upper=index.lower)
        yield Change(changed(node, slice=turned), advice)
        yield Change(changed(node, slice=changed(index, upper=None, step=index.upper)), advice)
    elif at.was(list, tuple, str, node=node.value):
        advice = "Look at whether you want one item here, or several."
        yield Change(changed(node, slice=ast.Slice(index, None, None)), advice)
        yield Change(changed(node, slice=ast.Slice(None, index, None)), advice)


def off_by_one(at: Context) -> Iterator[Change]:
    """In the places where numbers count positions."""
    parent = at.parent
    in_range = isinstance(parent, ast.Call) and getattr(parent.func, "id", "") == "range"
    counts = in_range or isinstance(parent, (ast.Slice, ast.Compare, ast.Return))
    if (counts or at.site.field == "slice") and at.is_value() and _varies_as_int(at):
        for template in ("X + 1", "X - 1"):
            yield Change(build(template, X=at.node), "Look at this number: count it out by hand.")


def _varies_as_int(at: Context) -> bool:
    return not isinstance(at.node, ast.Constant) and int in map(type, at.samples())
