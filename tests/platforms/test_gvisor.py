"""What differs under gVisor. The container's tests and Gradescope's run under it too."""

import subprocess
import sys

from sandbox.kernels import under_gvisor

WATCHED = """
import pathlib, sys, mrlib as mr
script = pathlib.Path(sys.argv[1], "mapper.py")
script.write_text("import sys, time\\ntime.sleep(1.5)\\nprint(input(), 1, sep='\\\\t')")
mr.streaming(script, lines=["word"], timeout=9)
print("ran")
"""


def test_a_script_is_watched_though_its_reading_is_not_counted(tmp_path):
    command = under_gvisor([sys.executable, "-c", WATCHED, tmp_path], tmp_path / "state")
    assert subprocess.check_output(command, text=True).split() == ["ran"]
