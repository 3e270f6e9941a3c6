"""Edits that bring in mistakes which students make, and which none of the tutor's edits does."""

import ast
from collections.abc import Iterator

from mrlib.tutor.locating.context import Change, Context
from mrlib.tutor.locating.trees import build, changed, name, names_in, replaced_everywhere

# Each of these shows only on inputs that are changed to suit it. Others are not tried on those,
# since an exercise need not take a 0, for one.
ZERO, SETTING, CUT = "a 0", "another setting", "another cut"


def zero_for_nothing(at: Context) -> Iterator[Change]:
    """A test of whether a value is there takes 0 for none."""
    match at.node:
        case ast.Compare(left=value, ops=[ast.IsNot()], comparators=[ast.Constant(value=None)]):
            yield Change(value, ZERO)
        case ast.Compare(left=value, ops=[ast.Is()], comparators=[ast.Constant(value=None)]):
            yield Change(build("not X", X=value), ZERO)
        case ast.Compare(left=key, ops=[ast.In()], comparators=[held]) if at.was(dict, node=held):
            yield Change(build("X.get(Y)", X=held, Y=key), ZERO)
        case ast.Name() if at.is_condition() and at.was(list):
            yield Change(build("X and X[0]", X=at.node), ZERO)


def settings_written_in(at: Context) -> Iterator[Change]:
    """What a setting comes to in the examples stands in one of its places, and not in the rest."""
    used, function = names_in(at.node), at.site.enclosing(ast.FunctionDef)
    if not (function and at.is_value() and used and set(used) <= set(at.clues.settings)):
        return
    if set(used) & set(names_in(replaced_everywhere(function.node, {at.node: name("_")}.get))):
        for value in at.samples():
            if type(value) in (int, float):
                yield Change(ast.Constant(round(value, 12)), SETTING)


def cuts_before_ties(at: Context) -> Iterator[Change]:
    """The best few are chosen by the first part of the order alone, and then sorted in full."""
    match at.node:
        case ast.Subscript(
            value=ast.Call(func=ast.Name(id="sorted"), args=[items]) as call, slice=ast.Slice()
        ):
            keys = [each.value for each in call.keywords if each.arg == "key"]
            first = build("lambda p: X(p)[0]", X=keys[0]) if keys else build("lambda p: p[0]")
            others = [each for each in call.keywords if each.arg != "key"]
            rough = changed(call, args=[items], keywords=[*others, ast.keyword("key", first)])
            yield Change(changed(call, args=[changed(at.node, value=rough)]), CUT)


def needless_tests(at: Context) -> Iterator[Change]:
    """An `if` that every record passes, and that whole columns can't."""
    if isinstance(function := at.node, ast.FunctionDef) and function.args.args:
        test = build("X != ''", X=name(function.args.args[0].arg))
        yield Change(changed(function, body=[ast.If(test, function.body, [])]), "")


MISTAKES = [zero_for_nothing, settings_written_in, cuts_before_ties, needless_tests]
