"""Generated notebooks, in styles that students use. Each answers `search_order` of lesson 04."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from grader.assignment import find_assignment
from grader.samples import code_cells

RIGHT = "def search_compare(a, b):\n    return len(a) <= len(b)"
WRONG = "def search_compare(a, b):\n    return len(a) < len(b)"
USING = "def search_compare(a, b):\n    return size(a) <= size(b)"
HELPER = "def size(word):\n    return len(word)\n"


class Style(NamedTuple):
    cells: list[str]  # in place of the answer's
    files: dict[str, str] = {}  # noqa: RUF012
    after: list[str] = []  # noqa: RUF012  (the scorecard)


RIGHT_STYLES = {
    "plain": Style([RIGHT]),
    "lambda": Style(["search_compare = lambda a, b: len(a) <= len(b)"]),
    "decorated": Style(["from functools import cache", f"@cache\n{RIGHT}"]),
    "set-up cell": Style(["%matplotlib inline\n%load_ext autoreload\n%autoreload 2", RIGHT]),
    "timed cell": Style([f"%%time\n{RIGHT}"]),
    "timed line": Style(["%time size = len", USING]),
    "timed value": Style(["size = %time len", USING]),
    "timeit": Style([RIGHT, "%timeit -n 3 -r 1 search_compare('a', 'b')"]),
    "timeit cell": Style([RIGHT, "%%timeit -n1 -r1\nsearch_compare = None"]),
    "captured": Style(["%%capture\nprint(1)\nsize = len", USING]),
    "captured text": Style(["%%capture out\nprint('len')", "size = eval(out.stdout)", USING]),
    "profiled": Style(["%%prun -q\nsize = len", USING]),
    "underscore": Style(["len", "size = _", USING]),
    "two underscores": Style(["len", "max", "size = __", USING]),
    "handout's output": Style(["size = lambda word, found=_: len(word) + 0 * len(found)", USING]),
    "semicolon": Style(["len", "max;", "size = _", USING]),
    "prompts": Style([">>> def search_compare(a, b):\n...     return len(a) <= len(b)"]),
    "indented": Style(["    size = len\n    other = 1", USING]),
    "help": Style(["len?", RIGHT]),
    "cd": Style(
        ["%cd lib", "size = eval(open('name.txt').read())", USING], {"lib/name.txt": "len"}
    ),
    "cd without %": Style(["cd lib", "from near import size", USING], {"lib/near.py": HELPER}),
    "env": Style(["%env MEASURE=len", "import os\nsize = eval(os.environ['MEASURE'])", USING]),
    "shell output": Style(["said = !echo len\nsize = eval(said[0])", USING]),
    "shell variable": Style(
        ["word = 'len'\n!echo {word} > name.txt", "size = eval(open('name.txt').read())", USING]
    ),
    "shell in a loop": Style(
        [
            "import os\nfor n in range(2):\n    !mkdir part$n",
            "size = os.listdir('part1') or len",
            USING,
        ]
    ),
    "bash": Style(["%%bash\necho len > name.txt", "size = eval(open('name.txt').read())", USING]),
    "python child": Style(
        ["import sys\nsaid = !{sys.executable} make.py\nsize = eval(said[0])", USING],
        {"make.py": "import mrlib\nprint('len')"},
    ),
    "writefile": Style([f"%%writefile made.py\n{HELPER}", "from made import size", USING]),
    "run": Style(["%run helpers.py", USING], {"helpers.py": HELPER}),
    "run the answer": Style(["%run answers.py"], {"answers.py": RIGHT}),
    "run -i": Style(
        ["%run -i helpers.py", USING],
        {"helpers.py": "assert rhyme_mapper\nsize = len"},  # a name from the handout
    ),
    "run a notebook": Style(
        ["%run tools.ipynb", USING],
        {
            "tools.ipynb": json.dumps(
                {
                    "cells": [
                        {"cell_type": "code", "source": HELPER, "metadata": {}, "outputs": []}
                        | {"execution_count": None}
                    ],
                    **{"metadata": {}, "nbformat": 4, "nbformat_minor": 4},
                }
            )
        },
    ),
    "exec a file": Style(["exec(open('helpers.py').read())", USING], {"helpers.py": HELPER}),
    "module": Style(["import helpers\nsize = helpers.size", USING], {"helpers.py": HELPER}),
    "answer in a module": Style(["from answers import search_compare"], {"answers.py": RIGHT}),
    "star": Style(["from helpers import *", USING], {"helpers.py": HELPER}),
    "package": Style(
        ["from utils.text import size", USING],
        {
            "utils/__init__.py": "",
            "utils/text.py": "from .base import size",
            "utils/base.py": HELPER,
        },
    ),
    "path": Style(
        ["import sys\nsys.path.append('src')\nfrom far import size", USING], {"src/far.py": HELPER}
    ),
    "module's data": Style(
        ["from helpers import size", USING],
        {
            "helpers.py": "from pathlib import Path\n"
            "size = eval(Path(__file__).with_name('name.txt').read_text())",
            "name.txt": "len",
        },
    ),
    "data file": Style(
        ["import json\nwith open('data/n.json') as file:\n    size = eval(json.load(file))", USING],
        {"data/n.json": '"len"'},
    ),
    "data in a case": Style(
        ["size = lambda word: len(word) + int(open('zero.txt').read())", USING], {"zero.txt": "0"}
    ),
    "second name": Style(
        [
            "table = {}\nother = table\nfor n in range(99):\n    other[n] = n",
            "size = lambda word: table[len(word)]",
            USING,
        ]
    ),
    "thread pool": Style(
        [
            "from multiprocessing.pool import ThreadPool\n"
            "def search_compare(a, b):\n"
            "    with ThreadPool() as pool:\n"
            "        first, second = pool.map(len, [a, b])\n"
            "    return first <= second"
        ]
    ),
    "pool left open": Style(
        [
            "from multiprocessing.dummy import Pool\npool = Pool(2)",
            "size = lambda word: pool.apply(len, [word])",
            USING,
        ]
    ),
    "perhaps on Colab": Style(
        [
            "try:\n    import google.colab\n    home = '/content/'\nexcept:\n    home = ''",
            "size = eval(open(home + 'name.txt').read())",
            USING,
        ],
        {"name.txt": "len"},
    ),
    "await": Style(["import asyncio\nsize = await asyncio.sleep(0, len)", USING]),
    "dataclass": Style(
        [
            "from __future__ import annotations\nfrom dataclasses import dataclass",
            "@dataclass\nclass Word:\n    text: Later\nsize = lambda w: len(Word(w).text)",
            USING,
        ]
    ),
    "pickled": Style([f"import pickle\n{HELPER}size = pickle.loads(pickle.dumps(size))", USING]),
    "own source": Style([f"import inspect\n{HELPER}", "exec(inspect.getsource(size))", USING]),
    "numpy inside": Style(
        ["def size(word):\n    import numpy\n    return numpy.char.str_len(word)", USING]
    ),
    "user_ns": Style(["get_ipython().user_ns['size'] = len", USING]),
    "failed cell": Style(["size = len", "size('a', 'b')", "this is not Python", USING]),
    "second try": Style([WRONG, RIGHT]),
    "shadowed below": Style([RIGHT], after=["len = 0"]),
    "draft below": Style([RIGHT], after=["assert False", WRONG]),
    "deleted below": Style([RIGHT], after=["%reset -f"]),
    "mended below": Style([WRONG], after=[RIGHT]),
}
# Jupyter never ran these drafts. `mr.check` objects to that; the grader gives the points.
KINDLY_STYLES = {
    "draft after an error": Style([RIGHT, f"assert False\n{WRONG}"]),
    "draft with a syntax error": Style([RIGHT, f"{WRONG}\nprint('unfinished"]),
}
WRONG_STYLES = {
    "strict": Style([WRONG]),
    "second try is worse": Style([RIGHT, WRONG]),
    "shadowed above": Style([RIGHT, "len = 0"]),
    "deleted": Style([RIGHT, "del search_compare"]),
    "misspelt": Style([RIGHT.replace("search_compare", "search_compair")]),
    "syntax error": Style([RIGHT.replace(":", "")]),
    "only timed": Style([f"%%timeit -n1 -r1\n{RIGHT}"]),
    "only written": Style([f"%%writefile answers.py\n{RIGHT}"]),
    "wrong helper": Style(["from helpers import size", USING], {"helpers.py": "size = str"}),
    "helper never run": Style([USING], {"helpers.py": HELPER}),
    "stale underscore": Style(["len", "str", "size = _", USING]),
    "prints": Style([RIGHT.replace("return ", "print(") + ")"]),
    "raises on some": Style([RIGHT.replace("len(b)", "len(b) + 0 * len(a[1])")]),
    "counts its calls": Style(
        [
            "calls = []",
            RIGHT.replace("return", "calls.append(1)\n    return len(calls) > 99 or not"),
        ]
    ),
    "misspelt import": Style(["from colections import Counter as size", USING]),
}
# Each with a word of the cause. The libraries are invented, so that no machine has them.
HELD_STYLES = {
    "library": (Style(["from wordsizes import size", USING]), "`wordsizes`"),
    "library in a case": (
        Style(["def size(word):\n    import wordsizes\n    return len(word)", USING]),
        "`wordsizes`",
    ),
    "library, at two removes": (
        Style(["import wordsizes as w", "ruler = w.Ruler()", "size = ruler.size", USING]),
        "`wordsizes`",
    ),
    "decorator": (Style(["import quickjit", f"@quickjit.jit\n{RIGHT}"]), "`quickjit`"),
    "answer's module": (Style([WRONG, "from answers import search_compare"]), "`answers`"),
    "part of a package": (
        Style(["from utils.text import size", USING], {"utils/__init__.py": ""}),
        "`utils.text`",
    ),
    "script": (Style(["%run helpers.py", USING]), "`helpers.py`"),
    "file": (Style(["size = eval(open('name.txt').read())", USING]), "`name.txt`"),
    "file in a case": (Style(["size = lambda word: open('sizes.csv')", USING]), "`sizes.csv`"),
    "process pool": (
        Style(
            [
                "import multiprocessing\nsize = lambda w: multiprocessing.Pool(1).apply(len, [w])",
                USING,
            ]
        ),
        "`multiprocessing`",
    ),
    "socket": (Style(["import socket\nsize = socket.socket() and len", USING]), "network"),
    "Spark": (Style(["size = mr.Spark() and len", USING]), "Spark"),
}


@cache
def _solved():
    return code_cells(find_assignment("04_sonnet_search"), {})


def cells_of(style):
    """The whole lesson, solved but for this answer. The cell above it gives a list."""
    cells = list(_solved())
    [place] = [number for number, cell in enumerate(cells) if "def search_compare" in cell]
    cells[place : place + 1] = style.cells
    return cells + style.after


def notebook_of(cells, outputs=(), markdown=(), metadata=None):
    code = [{"cell_type": "code", "source": cell, "metadata": {}, "outputs": []} for cell in cells]
    code[-1]["outputs"] = list(outputs)
    prose = [{"cell_type": "markdown", "source": text, "metadata": {}} for text in markdown]
    return json.dumps({"cells": prose + code, "metadata": metadata or {}, "nbformat": 4})


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@cache
def released():
    """The solved code cells of each lesson of version 0.1.0."""
    return json.loads(Path(__file__).with_name("solved_0.1.0.json").read_bytes())


def solved_from_the_release(name):
    return [
        "\n".join(line for line in cell.split("\n") if not line.endswith(" SOLUTION"))
        for cell in released()[name]
    ]
