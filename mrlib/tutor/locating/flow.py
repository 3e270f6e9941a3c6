"""Edits to statements: what kind each is, how far it is indented, and where it stands."""

import ast
from collections.abc import Iterator

from mrlib.tutor.locating.context import LOOPS, NUMBERS, Change, Context
from mrlib.tutor.locating.trees import (
    Node,
    Site,
    as_target,
    as_value,
    build,
    changed,
    is_idle,
    name,
    names_in,
    opening,
    replaced_everywhere,
    sites,
    swapped,
    without,
)

BLOCKS = (ast.For, ast.While, ast.If)
# Methods that give None, and what a beginner may take each to give.
IN_PLACE = {
    "sort": "sorted(X)",
    "reverse": "X[::-1]",
    "append": "X + [Y]",
    "remove": "X.pop(X.index(Y))",
}
ENDS = "`return` ends the function. Look at whether it has more to do by then."
HANDED = "Look at how the value is handed over here."
INDENT = "Look at how far this line is indented, and so at when it runs."


def assignments(at: Context) -> Iterator[Change]:
    advice = "Look at what happens here to the value that the variable had before."
    match node := at.node:
        case ast.Assign(targets=[ast.Name() | ast.Subscript() as target], value=value):
            yield Change(ast.AugAssign(target, ast.Add(), value), advice)
            if at.site.enclosing(*LOOPS) and isinstance(value, ast.List) and len(value.elts) == 1:
                kept = build("X.append(Y)", X=as_value(target), Y=value.elts[0])
                yield Change(ast.Expr(kept), advice)
            yield from _first_values(at, advice)
            if isinstance(target, ast.Subscript) and at.was(dict, node=target.value):
                more = build("X.get(Y, 0) + Z", X=target.value, Y=target.slice, Z=value)
                yield Change(changed(node, value=more), advice)
            if isinstance(value, ast.Call) and at.was(type(None), node=value):
                yield Change(ast.Expr(value), "Look at what this call gives back.", value)
        case ast.AugAssign(target=target, value=value):
            yield Change(ast.Assign([target], value), advice)
        case ast.Expr(value=ast.Compare(left=target, ops=[ast.Eq()], comparators=[value])):
            yield Change(ast.Assign([as_target(target)], value), "Look at the operator here.")
        case ast.Expr(value=ast.Call() | ast.BinOp() | ast.Subscript() as value) if not at.was(
            type(None), node=value
        ):
            advice = "This line works out a value. Look at what becomes of it."
            for variable in at.variables():
                if variable in names_in(value):
                    yield Change(ast.Assign([as_target(name(variable))], value), advice)
        case ast.Call(func=ast.Attribute(attr=method, value=owner)) if method in IN_PLACE:
            if at.is_value():
                new = build(IN_PLACE[method], X=owner, Y=next(iter(node.args), owner))
                new = changed(new, keywords=node.keywords) if node.keywords else new
                yield Change(new, "Look at what this call gives back.")
        case ast.Attribute(attr="sort" | "reverse" as method, value=owner) if at.is_value():
            advice = "Look at whether this method is run, and at what it gives back."
            yield Change(build(IN_PLACE[method], X=owner), advice)


def _first_values(at: Context, advice: str) -> Iterator[Change]:
    """In a loop, a variable is set where it should be added to, and so was never started."""
    [target], loop = at.node.targets, at.site.enclosing(*LOOPS)
    if loop and isinstance(target, ast.Name) and names_in(at.node.value):
        adding = ast.AugAssign(target, ast.Add(), at.node.value)
        new = replaced_everywhere(loop.node, {at.node: adding}.get)
        for kind, empty in ((NUMBERS, "0"), ((list,), "[]")):
            if at.was(*kind, node=at.node.value):
                yield Change([build(f"{target.id} = {empty}"), new], advice, at.node, loop)


def emissions(at: Context) -> Iterator[Change]:
    match at.node:
        case ast.Return(value=value) if value:
            if at.site.enclosing(*LOOPS):
                yield Change(ast.Expr(ast.Yield(value)), ENDS)
                yield Change(ast.Expr(ast.YieldFrom(value)), ENDS)
            else:
                yield Change(ast.Expr(ast.Yield(value)), HANDED, opening(at.node, "return"))
        case ast.Expr(value=ast.Yield(value=value)) if value:
            advice = "Look at whether this hands over one thing or many."
            yield Change(ast.Expr(ast.YieldFrom(value)), advice, opening(at.node, "yield"))
            yield Change(ast.Return(value), HANDED, opening(at.node, "yield"))
        case ast.Expr(value=ast.YieldFrom(value=value)):
            advice = "Look at whether this hands over one thing or many."
            yield Change(ast.Expr(ast.Yield(value)), advice, opening(at.node, "yield from"))
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=[_, *_] as shown)):
            value = shown[0] if len(shown) == 1 else ast.Tuple(shown, ast.Load())
            advice = "What is printed goes to the screen. Look at what the caller gets."
            yield Change(ast.Return(value), advice, opening(at.node, "print"))
            yield Change(ast.Expr(ast.Yield(value)), advice, opening(at.node, "print"))
        case ast.Expr(value=value) if not isinstance(value, ast.Constant):
            if not at.was(type(None), node=value):
                advice = "This line works out a value. Look at what becomes of it."
                yield Change(ast.Return(value), advice)
                yield Change(ast.Expr(ast.Yield(value)), advice)


def branches(at: Context) -> Iterator[Change]:
    match node := at.node:
        case ast.If(test=test, body=body, orelse=otherwise):
            advice = "Look at what this condition keeps from happening."
            yield Change(body, advice, test)
            if otherwise:
                advice = "Look at when this line runs, and when it should."
                yield Change([changed(node, orelse=[]), *otherwise], advice, otherwise[0])
                yield Change(changed(node, orelse=[]), advice, otherwise[0])
            else:
                advice = "Look at how often this has to be done."
                yield Change(ast.While(test, body, []), advice, test)
                if isinstance(test, ast.Compare) and at.was(int, node=test.left):
                    loop = build(
                        "for _ in range(abs(X - Y)): 0", X=test.left, Y=test.comparators[0]
                    )
                    yield Change(changed(node, body=[changed(loop, body=body)]), advice, body[0])
        case ast.Break() | ast.Continue() | ast.Pass() | ast.Return() if at.site.enclosing(*LOOPS):
            for other in (ast.Continue, ast.Break):
                if not isinstance(node, other):
                    yield Change(other(), "Look at whether the loop should go on after this line.")
        case ast.For(iter=ast.Name() as walked) if at.was(list, dict, set, node=walked):
            if _is_changed(walked.id, node):
                advice = "This is changed while the loop walks through it. Look at what that does."
                for template in ("list(X)", "list(X)[::-1]"):
                    yield Change(changed(node, iter=build(template, X=walked)), advice, walked)


def needless_loops(at: Context) -> Iterator[Change]:
    """A loop that never uses its item may stand where a test should."""
    if isinstance(loop := at.node, ast.For):
        test = ast.If(build("list(X)", X=loop.iter), loop.body, [])
        if not set(names_in(loop.target)) & set(names_in(test)):
            yield Change(test, "Look at how many times this should be done.")


def early_verdicts(at: Context) -> Iterator[Change]:
    """Inside a loop, a `return` that is right only once every item has been seen."""
    if not isinstance(at.node, LOOPS):
        return
    returns = [site for site in sites(Site(at.node)) if isinstance(site.node, ast.Return)]
    advice = "This can end the function before the loop is through. Look at whether it should."
    for site in returns:
        yield Change([site.replaced([]), site.node], advice, site.node)
        alike = [other.node for other in returns if ast.dump(other.node) == ast.dump(site.node)]
        if len(alike) > 1 and site.node is alike[0]:
            loop = replaced_everywhere(at.node, dict.fromkeys(alike, ast.Pass()).get)
            yield Change([loop, site.node], advice, site.node)


def _is_changed(variable: str, loop: Node) -> bool:
    for node in ast.walk(loop):
        match node:
            case ast.Attribute(
                value=ast.Name(id=owner), attr="remove" | "pop" | "append" | "insert"
            ):
                if owner == variable:
                    return True
            case ast.Subscript(value=ast.Name(id=owner), ctx=ast.Del()) if owner == variable:
                return True
    return False


def moves_out(at: Context) -> Iterator[Change]:
    """From the end of a block to after it, or a starting value to before its loop."""
    if not isinstance(at.node, BLOCKS):
        return
    for field in ("body", "orelse"):
        block = getattr(at.node, field)
        for start in range(len(block)):
            if start or field == "orelse" or (len(block) == 1 and isinstance(at.node, LOOPS)):
                kept = block[:start] or ([ast.Pass()] if field == "body" else [])
                yield Change(
                    [changed(at.node, **{field: kept}), *block[start:]], INDENT, block[start]
                )
    for position, first in enumerate(at.node.body):
        if isinstance(first, ast.Assign) and isinstance(at.node, LOOPS):
            advice = "This line runs on every turn of the loop. Look at whether it should."
            rest = without(at.node.body, position) or [ast.Pass()]
            yield Change([first, changed(at.node, body=rest)], advice, first)


def moves_in(at: Context) -> Iterator[Change]:
    """Into the block above, or a starting value into the loop below."""
    if not isinstance(at.node, BLOCKS) or at.site.position is None:
        return
    siblings, position = getattr(at.parent, at.site.field), at.site.position

    def with_body(body: list[Node], moved: int, advice: str) -> Change:
        block = [*siblings[:position], changed(at.node, body=body), *siblings[position + 1 :]]
        parent = changed(at.parent, **{at.site.field: without(block, moved)})
        return Change(parent, advice, siblings[moved], at.site.above)

    if position + 1 < len(siblings):
        yield with_body([*at.node.body, siblings[position + 1]], position + 1, INDENT)
    for earlier in range(position):
        if isinstance(siblings[earlier], ast.Assign) and isinstance(at.node, LOOPS):
            advice = "This line runs once, before the loop. Look at whether that is enough."
            yield with_body([siblings[earlier], *at.node.body], earlier, advice)


def last_turns(at: Context) -> Iterator[Change]:
    """A loop hands a batch over when the next one begins, and so never hands over the last."""
    for choice in at.node.body if isinstance(at.node, LOOPS) else ():
        for line in ast.walk(choice) if isinstance(choice, ast.If) else ():
            if isinstance(line, ast.Expr | ast.AugAssign) and not is_idle(line):
                advice = "Look at whether anything is left to do when this loop ends."
                yield Change([at.node, line], advice)
                for batch in map(name, at.variables(list)):
                    yield Change([at.node, ast.If(batch, [line], [])], advice)


def reorderings(at: Context) -> Iterator[Change]:
    if not isinstance(at.node, ast.stmt) or not at.site.position or is_idle(at.node):
        return
    siblings, position = getattr(at.parent, at.site.field), at.site.position
    if not is_idle(siblings[position - 1]) and not isinstance(at.node, ast.Return):
        block = swapped(siblings, position - 1, position)
        advice = "Look at the order of this step and the one before it."
        yield Change(changed(at.parent, **{at.site.field: block}), advice, at.node, at.site.above)


def deletions(at: Context) -> Iterator[Change]:
    if isinstance(at.node, ast.stmt) and at.site.above and not is_idle(at.node):
        yield Change([], "Look at what this step does, and whether it is wanted.")
