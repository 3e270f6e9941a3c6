"""An exercise as data. A `Task` says what to run; a `Table` adds what should come of it."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from mrlib.errors import JobError
from mrlib.tutor.budgets import Cost, Limits
from mrlib.tutor.freezing import Frozen

TABLES = Path(__file__).parent / "tables"
SUFFIX = ".checks.json"


class Rule(NamedTuple):
    """One criterion: its points are won by passing all of its cases."""

    name: str
    points: float
    call: str  # an expression over the exercise's functions and a case's inputs
    any_order: bool
    tolerance: float


class Case(NamedTuple):
    rule: int
    inputs: dict[str, str]  # Python source, so that each run gets a fresh copy
    public: bool
    measured: bool = False  # it has a budget

    def size(self) -> int:
        return sum(map(len, self.inputs.values()))


class Task(NamedTuple):
    """What to run in the student's process. It holds no answer."""

    id: str
    functions: list[str]  # or classes, or the variable that holds a number
    sets: list[str]  # inputs that also stand in for the notebook's globals of those names
    setup: str  # source of the helpers that the calls use
    rules: list[Rule]
    cases: list[Case]  # the public ones first, smallest first
    scripts: Sequence[str] = ()  # files of the student's, in the working folder
    is_number: bool = False

    @classmethod
    def from_json(cls, data: list[Any]) -> "Task":
        task = cls(*data)
        return task._replace(
            rules=[Rule(*rule) for rule in task.rules], cases=[Case(*case) for case in task.cases]
        )


class Outcome(NamedTuple):
    """What came of one case."""

    value: Frozen = None
    raised: str = ""  # the kind of error, if there was one
    error: str = ""  # its message
    mistake: str = ""  # its short name, if the kit knows it
    printed: str = ""
    cost: Cost | None = None


class Finding(NamedTuple):
    """What running a job again in another way showed."""

    mistake: str
    message: str


class Results(NamedTuple):
    """What came of one exercise. The outcomes end early if the code had to be stopped."""

    outcomes: list[Outcome]
    findings: list[Finding]


class KnownMistake(NamedTuple):
    name: str
    hint: str
    outcomes: list[Outcome]  # on the public cases; `mistake` names the limit that one is over


class Table(NamedTuple):
    task: Task
    expected: list[Frozen]  # one for each case; a number's is sealed
    known: list[KnownMistake]
    extra_credit: bool
    limits: Sequence[Limits] = ()  # one for each case, if any has a budget
    given: Sequence[str] = ()  # the notebook's other functions, which are not part of the answer
    libraries: Sequence[str] = ()  # those that the handout's own cells import

    @classmethod
    def from_json(cls, data: list[Any]) -> "Table":
        """From what `json.dumps` makes of a table. Version 0.1.0 stored its tables so."""
        table = cls(*data)
        known = [
            KnownMistake(name, hint, [Outcome(*outcome) for outcome in outcomes])
            for name, hint, outcomes in table.known
        ]
        return table._replace(task=Task.from_json(data[0]), known=known)

    def limits_on(self, case: int) -> Limits:
        return self.limits[case] if self.limits else {}

    def public(self) -> "Table":
        """The public cases and their answers alone, which students have anyway."""
        count = sum(case.public for case in self.task.cases)
        task = self.task._replace(cases=self.task.cases[:count])
        return self._replace(
            task=task, expected=self.expected[:count], known=[], limits=self.limits[:count]
        )


def stored_tables() -> dict[str, list[Table]]:
    """Each assignment's tables: the kit's own, and those of one being written in this folder."""
    paths = [*sorted(TABLES.glob(f"*{SUFFIX}")), *sorted(Path.cwd().glob(f"*{SUFFIX}"))]
    return {path.name.removesuffix(SUFFIX): _read(path, path.stat().st_mtime_ns) for path in paths}


@lru_cache(64)
def _read(path: Path, _version: int) -> list[Table]:
    try:
        return from_json(path.read_bytes())
    except (ValueError, TypeError, LookupError) as error:
        raise JobError(f"{path} is damaged. Delete it, or run `mrgrade build` again.") from error


def from_json(text: str | bytes) -> list[Table]:
    return [
        _from_fields(table) if isinstance(table, dict) else Table.from_json(table)
        for table in json.loads(text)
    ]


def to_json(tables: list[Table]) -> str:
    """Public tables, with named fields, and a line to each rule, case and outcome for `diff`."""
    return _laid_out([_as_fields(table) for table in tables], "") + "\n"


def _as_fields(table: Table) -> dict[str, Any]:
    task = table.task
    cases = [
        {"rule": case.rule, "inputs": case.inputs, "expected": table.expected[number]}
        | ({"limits": table.limits_on(number)} if case.measured else {})
        for number, case in enumerate(task.cases)
    ]
    known = [
        known._asdict() | {"outcomes": list(map(_deviation, known.outcomes, table.expected))}
        for known in table.known
    ]
    return task._asdict() | {
        "setup": task.setup.splitlines(keepends=True),
        "rules": [rule._asdict() for rule in task.rules],
        "cases": cases,
        "known": known,
        "extra_credit": table.extra_credit,
        "given": table.given,
        "libraries": table.libraries,
    }


def _deviation(outcome: Outcome, expected: Frozen) -> dict[str, Any]:
    right = Outcome(expected)._asdict()
    return {name: value for name, value in outcome._asdict().items() if value != right[name]}


def _from_fields(fields: dict[str, Any]) -> Table:
    cases = fields["cases"]
    expected = [case["expected"] for case in cases]
    task = Task(**{name: fields[name] for name in Task._fields})._replace(
        setup="".join(fields["setup"]),
        rules=[Rule(**rule) for rule in fields["rules"]],
        cases=[Case(case["rule"], case["inputs"], True, "limits" in case) for case in cases],
    )
    known = [
        KnownMistake(
            each["name"],
            each["hint"],
            [
                Outcome(right)._replace(**deviation)
                for deviation, right in zip(each["outcomes"], expected, strict=False)
            ],
        )
        for each in fields["known"]
    ]
    limits = [case.get("limits", {}) for case in cases]
    return Table(
        task, expected, known, fields["extra_credit"], limits, fields["given"], fields["libraries"]
    )


def _laid_out(data: Any, indent: str, name: str = "tables") -> str:
    inner = indent + " "
    if isinstance(data, dict) and name in ("tables", "known"):
        lines = [f'"{key}": {_laid_out(value, inner, key)}' for key, value in data.items()]
        return "{\n" + ",\n".join(inner + line for line in lines) + f"\n{indent}}}"
    listed = ("tables", "setup", "given", "rules", "cases", "known", "outcomes")
    if isinstance(data, list) and data and name in listed:
        nested = name if name in ("tables", "known") else ""
        lines = [_laid_out(item, inner, nested) for item in data]
        return "[\n" + ",\n".join(inner + line for line in lines) + f"\n{indent}]"
    return json.dumps(data)
