"""Apply the rules to every site of a program, and say where in the source each edit lies."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from mrlib.tutor.locating import flow, idioms, omissions, slips
from mrlib.tutor.locating.clues import Clues
from mrlib.tutor.locating.context import Context, Rule
from mrlib.tutor.locating.program import Program
from mrlib.tutor.locating.trees import Node, Site, sites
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
        flow.needless_loops,
    ],
    [
        *(omissions.missing_keys, omissions.starting_values, slips.logic, slips.sequences),
        *(slips.calls, slips.attributes, omissions.orderings, slips.subscripts, slips.arithmetic),
        *(slips.constants, slips.off_by_one, omissions.both_sides, slips.names),
        *(slips.fixed_values, slips.repeated_slips, flow.deletions, flow.reorderings),
        idioms.near_misses,
    ],
    [
        *(slips.exchanged_names, omissions.conditions, omissions.attributes),
        *(omissions.repeated_calls, omissions.wrappers, omissions.unused_variables),
        *(omissions.missing_parts, idioms.missing_mirrors),
    ],
]


class Edit(NamedTuple):
    version: Version  # the whole program, with the edit made
    definition: int  # which one it is in
    mark: Node  # the part of the source to show; None if that part came of an earlier edit
    advice: str


def edits(
    program: Program, version: Version, rules: list[Rule], watcher: Watcher, clues: Clues
) -> Iterator[Edit]:
    """Rule by rule, so that the likelier edits are tried before the effort runs out."""
    contexts = [
        (number, context)
        for number, tree in enumerate(version)
        if program.definitions[number].editable
        for site in sites(Site(tree))
        if (context := Context(site, watcher, clues)).ran()
    ]
    for rule in rules:
        for number, context in contexts:
            for change in rule(context):
                tree = (change.site or context.site).replaced(change.new)
                mark: ast.AST = change.mark or context.node
                edited = (*version[:number], tree, *version[number + 1 :])
                yield Edit(edited, number, mark if hasattr(mark, "lineno") else None, change.advice)
