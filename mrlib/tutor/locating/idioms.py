"""Edits for a way of writing something that looks right, and does a slightly different job."""

import ast
from collections.abc import Iterator
from itertools import combinations, product

from mrlib.tutor.locating.context import Change, Context
from mrlib.tutor.locating.trees import (
    build,
    called_by,
    changed,
    name,
    names_in,
    replaced_everywhere,
)


def near_misses(at: Context) -> Iterator[Change]:
    match node := at.node:
        case ast.Call(func=ast.Name(id="len"), args=[items]) if at.was(list, node=items):
            if any(isinstance(first, tuple) for each in at.samples(items) for first in each[:1]):
                advice = "This counts the items. Look at whether each of them stands for just one."
                for position in (0, -1):
                    yield Change(build(f"sum(_p[{position}] for _p in X)", X=items), advice)
        case ast.Call(func=ast.Name(id="zip"), args=[left, right]):
            new = build("[(_a, _b) for _a in X for _b in Y]", X=left, Y=right)
            yield Change(new, "Look at which items this puts together, and which it doesn't.")
        case ast.Call(func=ast.Name(id="range"), args=[ast.Name() as stop]):
            for items in map(name, at.variables(list)):
                new = build("range(min(X, len(Y)))", X=stop, Y=items)
                yield Change(new, "Look at whether there are always this many items.")
        case ast.Call(func=ast.Attribute(value=whole, attr="update"), args=[more]):
            added = "X.update({_k: X.get(_k, 0) + _v for _k, _v in dict(Y).items()})"
            advice = "Look at what this does with a key that is already there."
            yield Change(build(added, X=whole, Y=more), advice)
        case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Constant(str()) as text]):
            advice = "With a string on its right, `in` finds any substring, even an empty one."
            yield Change(changed(node, comparators=[build("list(X)", X=text)]), advice)
        case ast.Call(args=[items, item]) if called_by(node).startswith("bisect"):
            for test in ("<", "<="):
                new = build(f"sum(_i {test} Y for _i in X)", X=items, Y=item)
                yield Change(new, "Look at what this does with an item that equals one of those.")
        case ast.Call(func=ast.Attribute(attr="map_reduce"), args=[ast.Name() as mapper, *rest]):
            new = changed(node, args=[build("lambda *_record: [_record]"), *rest])
            yield Change(new, "Look at whether this mapper emits what this job needs.", mapper)
        case ast.ListComp(elt=ast.Subscript(value=whole) as item, generators=loops):
            inner = build("[_i for _i in X]", X=whole)
            new = changed(inner, generators=[*loops, *inner.generators])
            yield Change(new, "Look at whether you want one item here, or several.", item)
        case ast.ListComp(elt=ast.Call() as item, generators=[loop]) if at.was(str, node=item):
            new = changed(node, generators=[changed(loop, ifs=[*loop.ifs, item])])
            yield Change(new, "Look at whether this can be an empty string.", item)
        case ast.Assign(targets=[ast.Subscript()], value=ast.List(elts=[]) as empty):
            for first in map(name, at.variables()):
                advice = "Look at what becomes of the first value that a key is met with."
                yield Change(changed(node, value=build("[X]", X=first)), advice, empty)
        case ast.AugAssign(value=ast.Name() as step) if at.was(int, node=step):
            advice = "Look at how much is added here each time."
            if isinstance(node.op, ast.Add):
                yield Change(changed(node, value=ast.Constant(1)), advice, step)


def loop_traps(at: Context) -> Iterator[Change]:
    """Calls that are taken to treat each item on its own, or all like items together."""
    match node := at.node:
        case ast.Call(func=ast.Attribute(attr="fromkeys"), args=[keys, value]):
            advice = "Look at how many of this value are made, and which keys get each."
            yield Change(build("{_k: Y for _k in X}", X=keys, Y=value), advice, value)
        case ast.Call(
            func=ast.Name(id="groupby") | ast.Attribute(attr="groupby"), args=[items, *_]
        ):
            key = next(iter([*node.args[1:], *(k.value for k in node.keywords)]), None)
            gathered = "sorted(X, key=lambda _i: list(map(K, X)).index(K(_i)))"
            new = build(gathered, X=items, K=key or build("lambda _i: _i"))
            advice = "Look at what this does with equal keys that are not next to each other."
            yield Change(changed(node, args=[new, *node.args[1:]]), advice, node.func)
        case ast.Call(func=ast.Attribute(value=items, attr="index"), args=[ast.Name() as item]):
            for loop in at.site.upward():
                if isinstance(loop.node, ast.For) and names_in(loop.node.target) == [item.id]:
                    new = replaced_everywhere(loop.node, {node: name("_at")}.get)
                    counting = build("for _at, X in enumerate(Y): 0", X=new.target, Y=items)
                    advice = "Look at which position this finds for an item that is there twice."
                    yield Change(changed(counting, body=new.body), advice, node, loop)


def kinds_of_record(at: Context) -> Iterator[Change]:
    """Records of two kinds get their key in the same way, and one kind should not."""
    pair, function = at.site.above, at.site.enclosing(ast.FunctionDef)
    if not (pair and function and isinstance(pair.node, ast.Tuple) and at.site.position == 0):
        return
    if pair.field != "elt" and not isinstance(pair.parent, ast.Yield):
        return
    others = list(map(name, at.variables(*map(type, at.samples()))))
    if isinstance(at.node, ast.Tuple):
        others = [changed(at.node, elts=at.node.elts[::-1])]
    for tag, other, test in product(at.variables(str)[:2], others, ("!=", "==")):
        for kind in at.samples_of(tag, function.node)[:1]:
            if isinstance(kind, str):
                new = build(
                    f"Y if T {test} K else X", X=at.node, Y=other, T=name(tag), K=ast.Constant(kind)
                )
                yield Change(new, "Look at whether this is the right key for every kind of record.")


def missing_mirrors(at: Context) -> Iterator[Change]:
    """Something is emitted for one of two like things, and not for the other."""
    if isinstance(node := at.node, ast.Expr) and isinstance(node.value, ast.Yield):
        used = [variable for variable in at.variables(int, str) if variable in names_in(node)]
        for one, other in combinations(used, 2):
            names = {one: name(other), other: name(one)}
            uses = [use for use in ast.walk(node) if isinstance(use, ast.Name)]
            mirror = replaced_everywhere(node, {use: names.get(use.id) for use in uses}.get)
            yield Change([node, mirror], "Look at whether this is all that has to be emitted.")
