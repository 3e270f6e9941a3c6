"""Wrap a command so that it finds another kind of kernel."""

import os
import shutil
import sys

from support import require

WITHOUT = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for name in sys.argv[1].split():
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name)
rules.load()
os.execv(sys.argv[2], sys.argv[2:])
"""
LISTENING = """
import os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.NOTIFY, "acct")
os.close(listener := os.dup(1))  # it will be the first free descriptor
rules.load()
os.set_inheritable(listener, True)
os.execv(sys.argv[1], sys.argv[1:])
"""


def without(calls, command):
    return [sys.executable, "-c", WITHOUT, calls, *map(str, command)]


def under_gvisor(command, state):
    """What it writes is thrown away. `state` is a folder for gVisor's own use."""
    require(shutil.which("runsc") and not os.geteuid(), "needs runsc, and root")
    options = ["--network=none", "--ignore-cgroups", f"--root={state}"]
    return [shutil.which("runsc"), *options, "do", *command]


def with_listener_taken(command):
    """As under WSL2 with mirrored networking."""
    return [sys.executable, "-c", LISTENING, *map(str, command)]
