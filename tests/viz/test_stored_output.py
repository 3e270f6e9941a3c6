"""What a notebook stores: how big it is, and that nbval finds it the same each time."""

import os
import re
import subprocess
import sys
from pathlib import Path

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
print(ascii(run._repr_mimebundle_()))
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


def test_no_output_is_large(run):
    assert len(html_of(run).encode()) < 300_000


def test_a_small_runs_outputs_are_small(runs):
    run = runs("words")
    figures = [run.plot_shuffle(), run.plot_sort(), run.plot_load(), run.plot_timeline()]
    assert max(map(len, [html_of(run), *(figure.as_png().as_img() for figure in figures)])) < 80_000


def test_the_sanitiser_masks_images_and_code(runs):
    html = html_of(runs("words"))
    for noise in "base64", "getAnimations", "prefers-reduced-motion", "container-type":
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
    assert "0x" not in first
