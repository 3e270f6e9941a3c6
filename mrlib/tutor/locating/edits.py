"""Apply the rules to every site of a program, and say where in the source each edit lies."""

import ast
from collections.abc import Collection, Hashable, Iterator
from typing import Any, NamedTuple

from mrlib.tutor.locating import flow, idioms, omissions, slips
from mrlib.tutor.locating.clues import Clues
from mrlib.tutor.locating.context import BY_HAND, Change, Context, Rule
from mrlib.tutor.locating.program import Program
from mrlib.tutor.locating.trees import Node, Site, replaced_everywhere, sites
from mrlib.tutor.locating.trials import Version
from mrlib.tutor.locating.watching import Watcher

# The search ends with the first tier that mends the code. Of edits at one place, the first gives
# the advice, so rules that take a thing away come before those that swap one thing for another.
TIERS: list[list[Rule]] = [
    [omissions.empty_cases],
    [
        *(slips.comparisons, flow.emissions, flow.assignments, flow.early_verdicts, flow.branches),
        *(flow.moves_out, flow.moves_in, omissions.fresh_starts, omissions.last_returns),
        *(slips.ties, omissions.missing_selves, omissions.early_exits),
        *(omissions.length_guards, omissions.loop_steps, omissions.missing_updates),
        *(flow.needless_loops, slips.separators, omissions.missing_resets),
    ],
    [
        *(idioms.near_misses, idioms.loop_traps),
        *(omissions.missing_keys, omissions.starting_values, slips.logic, slips.sequences),
        *(slips.calls, slips.attributes, omissions.orderings, slips.subscripts, slips.arithmetic),
        *(slips.constants, slips.off_by_one, omissions.both_sides, slips.names),
        *(slips.fixed_values, flow.deletions, flow.reorderings, slips.operators_for_calls),
    ],
    [
        *(omissions.conditions, idioms.missing_mirrors, flow.last_turns, omissions.borrowings),
        *(slips.exchanged_names, omissions.attributes, omissions.repeated_calls),
        *(omissions.wrappers, idioms.kinds_of_record, omissions.unused_variables),
        *(omissions.missing_parts, omissions.missing_arguments),
    ],
]


# One slip is often made several times, so these rules are also applied at all like places at once.
REPEATED = (
    *(slips.constants, slips.fixed_values, slips.names, slips.attributes, slips.calls),
    *(slips.comparisons, flow.emissions, flow.assignments, idioms.near_misses),
    slips.separators,
    *(slips.arithmetic, slips.sequences, omissions.missing_parts, omissions.unused_variables),
)
AGAIN = "It stands in more than one place."


class Edit(NamedTuple):
    version: Version  # the whole program, with the edit made
    definition: int  # which one it is in
    mark: Node  # the part of the source to show; None if that part came of an earlier edit
    advice: str
    is_loose: bool = False  # it can undo a mistake that lies elsewhere, or fit the cases by luck
    is_repeated: bool = False
    key: Hashable = None  # the same for the same edit of another version


def edits(
    program: Program,
    version: Version,
    rules: list[Rule],
    watcher: Watcher,
    clues: Clues,
    lines: Collection[Node],
    skipped: Collection[Hashable] = (),
) -> Iterator[Edit]:
    """In these lines. Rule by rule, so that likelier edits are tried before the effort runs out."""
    contexts = [
        (number, Context(site, watcher, clues))
        for number, tree in enumerate(version)
        if program.definitions[number].editable
        for site in sites(Site(tree))
    ]
    reached = {
        context
        for _, context in contexts
        if (line := context.site.enclosing(ast.stmt)) and line.node in lines
    }
    for rule in rules:
        alike: dict[Hashable, list[tuple[int, Context, Change]]] = {}
        for number, context in contexts:
            if context not in reached and rule not in REPEATED:
                continue
            for count, change in enumerate(rule(context)):
                if rule in REPEATED and not change.site and (kind := _kind(context, change, count)):
                    alike.setdefault(kind, []).append((number, context, change))
                key = (rule, number, _span(context.node), count, change.advice)
                is_reached = (
                    context in reached or rule is flow.emissions
                )  # a generator may not start
                if is_reached and (key not in skipped or not key[2]):
                    tree = (change.site or context.site).replaced(change.new)
                    edited = (*version[:number], tree, *version[number + 1 :])
                    yield _edit(edited, number, context, change)._replace(key=key)
        for (number, context, change), *others in alike.values():
            if others:
                new = {at.node: each.new for _, at, each in others} | {context.node: change.new}
                edited = tuple(replaced_everywhere(tree, new.get) for tree in version)
                again = change._replace(advice=f"{change.advice} {AGAIN}")
                yield _edit(edited, number, context, again)._replace(is_repeated=True)


def _edit(version: Version, number: int, context: Context, change: Change) -> Edit:
    mark, advice = change.mark or context.node, change.advice
    if advice in (omissions.NUDGE, omissions.PART):  # it may make up for any part of the formula
        for site in context.site.upward():
            if isinstance(site.node, ast.BinOp | ast.Compare) and _span(site.node):
                mark, advice = site.node, BY_HAND
    is_loose = change.advice.removesuffix(f" {AGAIN}") in omissions.LOOSE
    return Edit(version, number, mark if _span(mark) else None, advice, is_loose)


def _span(node: Node) -> tuple[Any, ...]:
    if not hasattr(node, "lineno"):
        return ()
    return type(node), node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _kind(context: Context, change: Change, count: int) -> Any:
    """What is the same of two changes that put right the same slip."""
    match context.node, change.new:
        case ast.Name(id=old), ast.Name(id=new):
            return None if old in context.variables() else (old, new)
        case ast.Constant(value=str(old)), ast.Constant(value=new) if new in context.clues.strings:
            return old if len(old) < 4 else "as the answers spell it"
        case ast.Constant(value=old), ast.expr() as new:
            return repr(old), ast.dump(new)
        case ast.Attribute(attr=old), ast.Attribute(attr=new):
            return old, new
        case ast.Call(func=ast.Name(id=called) | ast.Attribute(attr=called)), _:
            return called, count, change.advice
        case ast.Compare(ops=[operator]), _:
            return type(operator), count, change.advice
        case ast.Tuple(elts=parts), _:
            return len(parts), context.site.field, count, change.advice
        case ast.BinOp(op=operator), ast.BinOp():
            return type(operator), count, change.advice
        case ast.stmt(), ast.stmt():
            return type(context.node), type(change.new), count, change.advice
    return None
