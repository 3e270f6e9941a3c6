"""What `mr.check` marks in answers that no rule was written for, with no written hints."""

import json
import linecache
import textwrap
from functools import cache

import pytest

import mrlib as mr
from grader.assignment import find_assignment
from grader.authoring.mutants import namespace_with_source
from mrlib.tutor import checking
from mrlib.tutor.locating import Pointer, pointers
from mrlib.tutor.table import stored_tables

lesson_named = cache(find_assignment)
LESSONS = {table.task.id: name for name, tables in stored_tables().items() for table in tables}
TALLY = """
    class WordTally:
        {}
        def map(self, number, words):
            for word in words:
                self.seen[word] = self.seen.get(word, 0) + 1
        def close(self):
            yield from self.seen.items()
"""
# The exercise, the answer, what is claimed, and the marked parts.
ANSWERS = {
    "an endless loop, around one that ends": (
        "distances",
        """
        def distances(links, start):
            found, edge, step = {start: 0}, {start}, 0
            def onward(source, target):
                return [(target, 1) for page in edge if page == source]
            while edge:
                step += 1
                edge = {page for page, _ in mr.map_reduce(onward, mr.sum_values, links)}
                for page in edge:
                    found.setdefault(page, step)
            return found
        """,
        pointers.ENDLESS,
        ["while edge:"],
    ),
    "state on a class": ("in_mapper", TALLY.format("seen = {}"), pointers.LASTING, ["self.seen"]),
    "one key for all": (
        "inverted_index",
        """
        def index_mapper(number, text):
            yield "all", (number, words_of(text))
        def index_reducer(key, poems):
            for word in sorted({word for _, words in poems for word in words}):
                yield word, sorted(number for number, words in poems if word in words)
        """,
        pointers.COSTLY,
        ['"all"'],
    ),
    "a function that is never called": (
        "engine_sort",
        "def sort_pairs(pairs, compare):\n    return sorted(pairs)",
        pointers.UNUSED,
        ["compare"],
    ),
    "a number for a pair": (
        "better_of",
        "def better_of(a, b):\n    return max(a[1], b[1])",
        pointers.WRONG,
        ["max(a[1], b[1])"],
    ),
    "a dict for pairs": (
        "word_mapper",
        "def word_mapper(number, words):\n    return {w.lower(): 1 for w in words if w}",
        pointers.REFUSED,
        ["{w.lower(): 1 for w in words if w}"],
    ),
    "too few parameters": (
        "word_mapper",
        "def word_mapper(words):\n    return [(w.lower(), 1) for w in words if w]",
        pointers.RAISED,
        ["def word_mapper(words):"],
    ),
    "a test that is never true": (
        "first_digits",
        """
        def digit_mapper(year, words):
            for word in words:
                if word[:2] in range(9):
                    yield word, year
        """,
        pointers.NEVER,
        ["word[:2] in range(9)"],
    ),
    "repeats lost in a dict": (
        "engine_group",
        "def group_pairs(pairs):\n    return list({k: [v] for k, v in pairs}.items())",
        pointers.LOSS,
        ["{k: [v] for k, v in pairs}"],
    ),
    "a branch that always fails": (
        "hot_partitioner",
        """
        def hot_partitioner(key, partitions, hot):
            if key in hot:
                return hot.index(key)
            return len(hot)
        """,
        pointers.TELLTALE,
        ["return len(hot)"],
    ),
    "a condition that has to be invented": (
        "dead_ends",
        """
        def dead_end_mapper(source, target):
            yield source, 0
            yield target, 1
        def dead_end_reducer(page, marks):
            if sum(marks) > 0:
                yield page, len(marks)
        """,
        pointers.ONE_PLACE,
        ["sum(marks) > 0"],
    ),
    "a value that has to be invented": (
        "first_digits",
        """
        def digit_mapper(year, words):
            for word in words:
                if len(word) > 1 and word[0] == "$" and word[1] in "123456789":
                    yield year, 1
        """,
        pointers.ONE_PLACE,
        ["year"],
    ),
    "one slip in two calls": (
        "fold_in_chunks",
        """
        def fold_in_chunks(function, chunks):
            results = [reduce(chunk, function) for chunk in chunks]
            return reduce(results, function)
        """,
        pointers.ONE_PLACE,
        ["reduce(chunk, function)"],
    ),
    "a fault that a later line could go round": (
        "sum_reducer",
        """
        def sum_reducer(key, values):
            total = 0
            for i in range(len(values)):
                total += i
            yield key, total
        """,
        pointers.ONE_PLACE,
        ["i"],
    ),
    "the wrong part of a record as the key": (
        "term_frequency",
        """
        def frequency_mapper(key, count):
            yield key[0], (key[1], count)
        def frequency_reducer(key, values):
            for other, count in values:
                yield (key, other), count / sum(each for _, each in values)
        """,
        pointers.BOTH_PLACES,
        ["key[0], (key[1], count)", "(key, other)"],
    ),
    "the wrong mapper of the lesson's": (
        "distances",
        """
        def distances(links, start):
            targets = dict(mr.map_reduce(both_ways_mapper, list_reducer, links))
            def step(page, steps):
                return [(target, steps + 1) for target in targets.get(page, [])]
            def least(page, steps):
                yield page, min(steps)
            found, edge = {start: 0}, [(start, 0)]
            while edge:
                edge = [each for each in mr.map_reduce(step, least, edge) if each[0] not in found]
                found.update(edge)
            return found
        """,
        pointers.ONE_PLACE,
        ["both_ways_mapper"],
    ),
    "one key for two kinds of record": (
        "product_in_bands",
        """
        def band_mapper(tag, row, column, value, bands):
            band = (row if tag == "a" else column) % bands
            for other in range(bands):
                yield (band, other), (tag, row, column, value)
        """,
        pointers.ONE_PLACE,
        ["(band, other)"],
    ),
    "a combiner that loses candidates": (
        "likeliest_next",
        """
        def likeliest_next(sentences):
            def mapper(number, words):
                return [(word, (after, 1)) for word, after in pairwise(words)]
            def winner(word, values):
                tally = {}
                for after, n in values:
                    tally[after] = tally.get(after, 0) + n
                yield word, min(tally.items(), key=lambda each: (-each[1], each[0]))
            return {w: b[0] for w, b in mr.map_reduce(mapper, winner, sentences, combiner=winner)}
        """,
        pointers.RIGHT_BUT_COSTLY,
        ["combiner=winner"],
    ),
    "a term that is added once for each link": (
        "pagerank",
        """
        def pagerank_mapper(source, target, degree, rank):
            return target, 1 - alpha + alpha * rank / degree
        def pagerank_reducer(key, values):
            return key, sum(values)
        """,
        pointers.MADE,
        ["sum(values)", "1 - alpha + alpha * rank / degree"],
    ),
    "replacements that undo each other, then a reversal": (
        "reverse_complement",
        """
        def reverse_complement(s):
            s = s.replace("A", "T").replace("T", "A").replace("C", "G").replace("G", "C")
            return s[::-1]
        """,
        pointers.MADE,
        ['s.replace("A", "T").replace("T", "A").replace("C", "G").replace("G", "C")'],
    ),
    "a loop over what is there": (
        "missing_cards",
        """
        def missing_reducer(suit, values):
            yield suit, [n for n in sorted(set(values)) for _ in range(4 - values.count(n))]
        """,
        pointers.UNREACHED,
        ["sorted(set(values))"],
    ),
    "a reducer that waits for a record that never comes": (
        "distances",
        """
        def spread(page, steps, targets):
            yield page, ("own", steps, targets)
            for target in targets if steps is not None else []:
                yield target, ("heard", steps + 1, None)
        def settle(page, values):
            best = min((steps for _, steps, _ in values if steps is not None), default=None)
            for tag, steps, targets in values:
                if tag == "own":
                    yield page, best, targets
        def distances(links, start):
            lists = mr.map_reduce(lambda a, b: [(a, b)], list_reducer, links)
            pages, before = [(p, 0 if p == start else None, ts) for p, ts in lists], None
            while pages != before:
                pages, before = mr.map_reduce(spread, settle, pages), pages
            return {page: steps for page, steps, _ in pages if steps is not None}
        """,
        pointers.SILENT,
        ['tag == "own"'],
    ),
    "a test that can't know enough": (
        "dead_ends",
        """
        def dead_end_mapper(source, target):
            yield target, source
        def dead_end_reducer(key, values):
            if key not in values:
                yield key, len(values)
        """,
        pointers.ADMITTED,
        ["key not in values"],
    ),
    "ties lost in a dict": (
        "suggestions",
        """
        def suggest_mapper(two, shared):
            yield two[0], (shared, two[1])
            yield two[1], (shared, two[0])
        def suggest_reducer(key, values, n):
            by_score = dict(sorted(values, reverse=True))
            yield key, list(by_score.values())[:n]
        """,
        pointers.DROPPED,
        ["dict(sorted(values, reverse=True))"],
    ),
    "a sort that is not the job's": (
        "engine_sort",
        """
        def sort_pairs(pairs, compare):
            return sorted(pairs, key=cmp_to_key(lambda p, q: compare(p[0], q[0])))
        """,
        pointers.SORTED,
        ["sorted(pairs, key=cmp_to_key(lambda p, q: compare(p[0], q[0])))"],
    ),
}


@pytest.fixture(autouse=True)
def no_written_hints(monkeypatch):
    course = {name: [t._replace(known=[]) for t in ts] for name, ts in stored_tables().items()}
    monkeypatch.setattr(checking, "stored_tables", lambda: course)


def check(exercise, code):
    code, filename = textwrap.dedent(code), f"<answer {hash(code)}>"
    linecache.cache[filename] = (len(code), None, code.splitlines(True), filename)
    namespace = namespace_with_source(lesson_named(LESSONS[exercise]))
    namespace["mr"] = mr
    exec(compile(code, filename, "exec"), namespace)
    return eval(f"mr.check({exercise!r})", namespace)


@pytest.mark.parametrize("name", ANSWERS)
def test_the_place_is_marked_with_what_was_seen_there(name):
    exercise, code, claim, parts = ANSWERS[name]
    report = check(exercise, code)
    pointer = report.verdicts[0].pointer
    assert [place.text[place.start : place.end] for place in pointer.places] == parts
    assert f"Where to look: {claim}" in report.text
    assert Pointer.from_json(json.loads(json.dumps(pointer))) == pointer


def test_a_hint_that_names_no_place_comes_with_a_pointer():
    [verdict] = check("in_mapper", TALLY.format("seen = {}")).verdicts
    assert (verdict.mistake, verdict.line.partition("[")[0]) == ("shared-state", "self.seen")


def test_a_modules_function_is_not_taken_for_lasting_state():
    code = "import operator\ndef better_of(a, b):\n    return operator.add(a[1], b[1])"
    assert check("better_of", code).verdicts[0].pointer.message == pointers.WRONG


def test_a_global_that_fills_up_is_marked_however_often_the_code_has_run():
    code = """
        met = set()
        def index_mapper(number, text):
            for word in words_of(text):
                if word not in met:
                    met.add(word)
                    yield word, number
        earlier = [list(index_mapper(0, text)) for text in {}]
    """
    reports = [check("inverted_index", code.format(texts)) for texts in ([], ["my love, thy rose"])]
    assert [report.verdicts[0].line for report in reports] == ["met.add(word)"] * 2
