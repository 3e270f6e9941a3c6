from pathlib import Path

import pytest

MAPPER = """
import sys
for line in sys.stdin:
    for word in line.split():
        print(word, 1, sep="\\t")
"""
REDUCER = """
import itertools, sys
pairs = (line.split("\\t") for line in sys.stdin)
for word, group in itertools.groupby(pairs, lambda pair: pair[0]):
    print(word, sum(int(count) for _, count in group), sep="\\t")
"""


@pytest.fixture
def word_count(tmp_path, monkeypatch):
    """The working folder, with two scripts and their input."""
    (tmp_path / "my course" / "in").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "my course")
    Path("map.py").write_text(MAPPER)
    Path("reduce.py").write_text(REDUCER)
    Path("in/a.txt").write_bytes(b"to be or\nnot to be\n")
    return Path.cwd()
