import io
from functools import reduce
from itertools import combinations
from operator import sub

import matplotlib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import mrlib as mr
from mrlib.job import Attempt

pytestmark = pytest.mark.filterwarnings("error")
PLOTS = ["plot_shuffle", "plot_sort", "plot_load", "plot_timeline"]


def labels(figure):
    """The text that is really drawn, which leaves out ticks beyond an axis."""
    found = [text for axes in figure.axes for text in [*axes.texts, axes.xaxis.label]]
    for axes in figure.axes:
        ticks = axes.get_xticklabels()
        found += [tick for tick in ticks if 0 <= tick.get_position()[0] <= axes.get_xlim()[1]]
    return [text for text in found if text.get_text()]


def words_in(figure):
    return [text.get_text() for text in labels(figure)]


def assert_legible(figure):
    figure.draw_without_rendering()
    boxes = [(text.get_text(), Text.get_window_extent(text)) for text in labels(figure)]
    for text, box in boxes:
        assert figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1), text
    for (first, one), (second, other) in combinations(boxes, 2):
        assert not one.padded(-0.5).overlaps(other), (first, second)
    assert min(text.get_fontsize() for text in labels(figure)) >= 6
    assert figure.get_figheight() < 14


def colours_of(figure, name):
    """The fill of the topmost shape under each label of that name."""
    [shapes] = figure.axes[0].collections
    filled = list(zip(shapes.get_paths(), shapes.get_facecolors(), strict=True))[::-1]
    return {
        next(tuple(fill) for path, fill in filled if path.contains_point(text.get_position()))
        for text in labels(figure)
        if text.get_text() == name
    }


@pytest.mark.parametrize("plot", PLOTS)
def test_every_plot_of_every_run_is_legible(run, plot):
    figure = getattr(run, plot)()
    assert isinstance(figure, Figure)
    assert_legible(figure)


@settings(max_examples=12)
@given(
    st.lists(st.tuples(st.text(max_size=30), st.floats() | st.integers()), max_size=60),
    st.integers(1, 10),
    st.integers(1, 10),
    st.sampled_from([None, lambda key, values: (key, values[0]), lambda key, values: []]),
)
def test_any_pairs_can_be_drawn(pairs, splits, partitions, combiner):
    options = {"splits": splits, "partitions": partitions, "combiner": combiner}
    run = mr.trace(lambda *pair: pair, lambda *group: group, pairs, **options)
    for plot in PLOTS[:3]:
        assert_legible(getattr(run, plot)())


def test_titles_state_the_finding(runs):
    run = runs("words")
    assert words_in(run.plot_shuffle())[0] == "All 3 pairs with the key 'the' meet in partition 0"
    assert words_in(run.plot_sort())[0].endswith("14 pairs make 8 groups")
    assert words_in(run.plot_load())[0].startswith("Reducer 0 gets 64% of the pairs, 1.3 times")
    assert words_in(runs("combined").plot_load())[0].endswith("by 29%: 14 pairs to 10")


def test_the_shuffle_draws_each_pair_at_both_ends(runs):
    drawn = words_in(runs("words").plot_shuffle())
    assert [drawn.count(word) for word in ("the", "cat", "mat")] == [6, 4, 2]


def test_the_sort_follows_the_jobs_own_order():
    pairs = [("this", 2), ("is", 3), ("his", 10), ("is", 1)]
    run = mr.trace(lambda *pair: pair, lambda *group: group, pairs, sort_key=len, partitions=1)
    lists = [text for text in labels(run.plot_sort()) if text.get_text().startswith("[")]
    lists.sort(key=lambda text: text.get_position()[1])
    assert [text.get_text() for text in lists] == ["[3, 1]", "[10]", "[2]"]


def test_a_key_keeps_a_colour_of_its_own(runs):
    run = runs("combined")
    figures = [run.plot_shuffle(), run.plot_sort(), run.plot_load(), runs("words").plot_sort()]
    keys = [key for key, _ in run.output]
    colours = [set().union(*(colours_of(figure, key) for figure in figures)) for key in keys]
    assert all(len(found) == 1 for found in colours)
    assert len(set().union(*colours)) == len(keys)


def test_a_large_run_shows_true_totals_and_admits_its_sample(runs):
    run = runs("many tasks")
    hottest, count = max(run.output, key=lambda output: output[1])
    drawn = words_in(run.plot_shuffle())
    assert hottest in drawn and f"{count:,}" in drawn
    for figure in run.plot_shuffle(), run.plot_sort():
        assert "A sample" in figure.alt


def test_suits_are_drawn_with_their_symbols(runs):
    assert "♠ SPADES" in words_in(runs("deck").plot_shuffle())


def test_odd_keys_stay_text_and_stay_apart(runs):
    assert {"</script>", "$x^$", "''"} <= set(words_in(runs("odd keys").plot_shuffle()))
    chips = [text for text in words_in(runs("long keys").plot_load()) if text.startswith("…")]
    assert len(set(chips)) == 3


def test_a_character_that_no_font_has_is_escaped():
    run = mr.trace(lambda *pair: pair, mr.sum_values, [("\U00013000", 1), ("\U00013001", 1)])
    names = {text for text in words_in(run.plot_load()) if len(text) in (1, 10)}
    assert {"\\U00013000", "\\U00013001"} <= names or {"\U00013000", "\U00013001"} <= names


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("map fails", "mapper failed in map task 0, on the record (2, 'the dog sat')"),
        ("late map failure", "mapper failed in map task 2, on the record (2, 'the dog sat')"),
        ("combine fails", "combiner failed in map task 0"),
        ("shuffle fails", "partitioner failed in map task 0"),
        ("sort fails", "keys of partition 0 can't be put in order"),
        ("reduce fails", "reducer failed in partition 0, on the key 'sat'"),
        ("merge fails", "can't be merged"),
    ],
)
def test_a_failed_run_says_where(runs, name, place):
    assert all(place in getattr(runs(name), plot)().alt for plot in PLOTS[:3])


def test_drawing_calls_none_of_the_users_functions(tmp_path):
    calls = []

    def counting(function):
        return lambda *arguments: calls.append(function) or function(*arguments)

    run = mr.trace(
        counting(lambda *pair: pair),
        counting(mr.sum_values),
        [("a", 1), ("a", 2), ("b", 3), ("c", 4)],
        combiner=counting(mr.sum_values),
        sort_key=counting(str),
        partitioner=counting(mr.stable_partitioner),
    )
    assert len(set(calls)) == 4
    calls.clear()
    for plot in PLOTS:
        getattr(run, plot)()
    run.save(tmp_path / "run.html")
    run.to_frame("sort")
    assert calls == []


def test_the_users_matplotlib_is_left_alone_and_changes_nothing(runs):
    plain = runs("words").plot_load().as_png().as_img()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "text.color": "red"}):
        before = dict(matplotlib.rcParams), pyplot.get_fignums()
        assert runs("words").plot_load().as_png().as_img() == plain
        assert (dict(matplotlib.rcParams), pyplot.get_fignums()) == before


def test_figures_save_in_the_usual_formats(runs):
    figure = runs("odd keys").plot_shuffle()
    files = {kind: io.BytesIO() for kind in ("png", "pdf", "svg")}
    for kind, file in files.items():
        figure.savefig(file, format=kind, dpi=200)
    assert Image.open(files["png"]).width == 1800
    assert files["pdf"].getvalue().startswith(b"%PDF")


def timeline(*attempts):
    run = mr.trace(lambda *pair: pair, mr.sum_values, [("a", 1)])
    run.attempts = [Attempt("map", *attempt) for attempt in attempts]
    return run.plot_timeline()


@pytest.mark.parametrize(
    ("attempts", "finding"),
    [
        ([(0, "w1", 5, 6), (1, "w2", 5, 7)], "2 tasks took 2.0 s on 2 workers"),
        ([(0, "w1", 5, 5)], "1 task took 0.0 µs on 1 worker"),
        ([(0, "w1", 0, 1, "killed"), (0, "w2", 1.5, 3)], "A worker died during map task 0"),
        (
            [(n // 2, "w1", n, n + 0.01, ["killed", "done"][n % 2]) for n in range(60)],
            "30 attempts",
        ),
        ([(0, "w1", 0, 1, "killed"), (0, "w1", 1, 2, "killed")], "stopped when map task 0 failed"),
        ([(0, "w1", 0, 9, "cancelled"), (0, "w2", 8, 9)], "a second attempt finished first"),
        ([(0, "w1", 0, 1), (1, "w2", 0, 9), (2, "w1", 1, 2)], "Map task 1 holds the job up"),
        ([(n, f"w{n % 40}", n, n + 9) for n in range(999)], "on 40 workers"),
    ],
)
def test_the_timeline_says_what_happened_but_its_alt_text_ignores_timing(attempts, finding):
    figure = timeline(*attempts)
    assert finding in words_in(figure)[0]
    assert_legible(figure)
    assert repr(figure) == repr(timeline((0, "w", 0, 1)))


def test_the_fold_draws_each_step():
    drawn = words_in(mr.plot_fold(sub, iter([10, 3, 2])))
    assert drawn[0] == "Folding 3 items with sub gives 5"
    assert drawn[-8:] == ["Step 1", "10", "3", "7", "Step 2", "7", "2", "5"]


@settings(max_examples=10)
@given(st.lists(st.integers(), max_size=30), st.integers())
def test_the_fold_agrees_with_reduce(items, start):
    figure = mr.plot_fold(sub, items, start)
    assert f"gives {reduce(sub, items, start)}." in figure.alt
    assert_legible(figure)


def test_the_fold_shows_an_accumulator_as_it_was_then():
    drawn = words_in(mr.plot_fold(lambda seen, item: seen.append(item) or seen, [1, 2], start=[]))
    assert drawn[-8:] == ["Step 1", "[]", "1", "[1]", "Step 2", "[1]", "2", "[1, 2]"]


def test_folding_nothing_needs_a_start():
    assert "gives None" in mr.plot_fold(max, [], start=None).alt
    with pytest.raises(ValueError, match="start"):
        mr.plot_fold(max, [])


def test_a_fold_that_fails_names_the_step_and_the_users_line():
    def share(total, count):
        return total // count

    with pytest.raises(mr.JobError) as caught:
        mr.plot_fold(share, [12, 3, 0])
    [shown] = caught.value._render_traceback_()
    assert "step 2 of the fold, `share` failed on the accumulator 4 and the item 0" in shown
    assert "return total // count" in shown and "mrlib" not in shown


def test_the_ends_of_lines_and_values_are_not_cut(runs):
    rhymes, join = words_in(runs("rhymes").plot_shuffle()), words_in(runs("join").plot_sort())
    stripes = words_in(runs("stripes").plot_shuffle()) + words_in(runs("stripes").plot_sort())
    assert not any("…" in text for text in rhymes + join + stripes)
    assert {"(department, Maths)", "(rating, 5)"} <= set(join)


def test_the_new_kinds_of_job_are_drawn_as_what_they_are(runs):
    assert "has no shuffle: 3 records in, 3 pairs out" in runs("map only").plot_shuffle().alt
    closing = words_in(runs("close").plot_shuffle())
    assert closing.count("close()") == 2 and "Counters: lines = 3." in closing
    assert {"('Oslo', 1)", "Oslo", "[-7, -4, -2]"} <= set(
        words_in(runs("secondary sort").plot_sort())
    )


def test_a_sample_marks_what_it_leaves_out(runs):
    drawn = words_in(runs("large map only").plot_shuffle())
    assert "+5" in drawn and drawn.count("⋯ 138 records") == 3


def test_designs_are_compared_by_cost(runs):
    with mr.measure() as jobs:
        for _ in range(2):
            mr.map_reduce(
                lambda number: ("all", number), mr.sum_values, [(n,) for n in range(1500)]
            )
    figure = mr.plot_costs({"twice": jobs, "once": jobs[0], "$chain": runs("chain")})
    assert words_in(figure)[0] == "“$chain” shuffles 22 pairs, where “twice” shuffles 3,000"
    assert "twice: jobs 2, pairs emitted 3,000, pairs shuffled 3,000, largest" in figure.alt
    assert (
        "$chain: jobs 3, pairs emitted 25, pairs shuffled 22, largest group (values) 4"
        in figure.alt
    )
    assert_legible(figure)


@pytest.mark.parametrize("designs", [[], {}, {"a": 3}, {"a": "text"}, {"a": [("the", 3)]}])
def test_costs_need_measured_jobs(designs):
    with pytest.raises(mr.JobError, match="jobs"):
        mr.plot_costs(designs)


@pytest.mark.parametrize(
    "draw", [lambda axes, xs: axes.plot(xs, xs), lambda axes, xs: axes.eventplot([xs, xs])]
)
def test_a_chart_with_no_data_is_not_shown(draw, capsys):
    for xs, shown in ([], "nothing to draw"), ([1, 2], "the alt text"):
        figure = Figure()
        axes = figure.subplots()
        draw(axes, xs)
        axes.axhline(12)
        axes.text(1, 12, "a label")
        mr.show(figure, alt="the alt text")
        assert shown in capsys.readouterr().out
