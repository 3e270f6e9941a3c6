"""What a notebook stores: how big it is, and that nbval finds it the same each time."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from random import Random

from IPython.core.formatters import DisplayFormatter
from nbval.plugin import get_sanitize_patterns

import mrlib as mr

SCRIPT = """
import sys
from dataclasses import make_dataclass
import mrlib as mr
Box = make_dataclass("Box", ["tags"])
value = {"x", "y", "z"}, Box({"p", "q", "r"}), object()
records = [(word, value) for word in "a b a 東京".split()]
run = mr.trace(lambda *pair: pair, lambda *group: group, records)
assert not {"matplotlib", "pandas", "numpy"} & set(sys.modules)
print(run._repr_mimebundle_()[0]["text/html"])
for figure in run.plot_shuffle(), run.plot_sort(), run.plot_load(), run.plot_timeline():
    print(ascii(figure), ascii(figure.as_png().as_img()))
"""


def html_of(run):
    return DisplayFormatter().format(run)[0]["text/html"]


def sanitised(text):
    rules = Path(__file__).with_name("nbval-sanitize.cfg").read_text(encoding="utf-8")
    for pattern, replacement in get_sanitize_patterns(rules):
        text = re.sub(pattern, replacement, text)
    return text


def size_of(run):
    return len(json.dumps(DisplayFormatter().format(run)).encode())


def test_no_output_is_large(run):
    assert size_of(run) < 300_000


def test_2000_pairs_of_text_that_will_not_compress_still_fit():
    noise = Random(0).randbytes
    records = [(noise(20).hex(), noise(400).hex()) for _ in range(2000)]
    assert size_of(mr.trace(lambda *pair: pair, lambda *group: group, records)) < 300_000


def test_a_long_chain_fits():
    def spread(page, rank):
        return [((page * 7 + step) % 40, rank) for step in range(3)]

    run = [(page, 1) for page in range(40)]
    for _ in range(45):
        run = mr.trace(spread, mr.sum_values, run)
    assert size_of(run) < 300_000


def test_the_player_needs_no_library():
    script = (
        "import sys; sys.modules.update(numpy=None, pandas=None, matplotlib=None, PIL=None)\n"
        "import mrlib as mr\n"
        "run = mr.trace(lambda *pair: pair, mr.sum_values, [('a', 1), ('a', 2)])\n"
        "print(ascii(run._repr_mimebundle_()))"
    )
    stored = subprocess.check_output([sys.executable, "-c", script], encoding="ascii")
    assert "<iframe" in stored and "The mapper is called 2 times" in stored


def test_a_small_runs_outputs_are_small(runs):
    run = runs("words")
    figures = [run.plot_shuffle(), run.plot_sort(), run.plot_load(), run.plot_timeline()]
    assert max(map(len, [html_of(run), *(figure.as_png().as_img() for figure in figures)])) < 90_000


def test_the_sanitiser_masks_images_and_code(runs):
    html = html_of(runs("words"))
    for noise in "base64", "getAnimations", "prefers-reduced-motion", "scripting", "postMessage":
        assert noise in html and noise not in sanitised(html)


def test_the_sanitiser_keeps_the_data():
    def stored(value):
        pairs = [("a", 1), ("</script>", value)]
        return sanitised(html_of(mr.trace(lambda *pair: pair, lambda *group: [], pairs)))

    assert stored(2) == stored(2) != stored(3)


def test_outputs_are_the_same_under_any_hash_seed():
    def printed(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "-X", "utf8", "-c", SCRIPT]
        return sanitised(subprocess.check_output(command, env=environment, encoding="utf-8"))

    first = printed("1")
    assert first == printed("2")
    assert " at 0x" not in first
