"""Shut a student's process in, on Linux: Landlock for files, seccomp for all else."""

import ctypes
import os
import struct
from collections.abc import Callable
from contextlib import suppress

import py_landlock as landlock
from py_landlock import AccessFs, abi

from grader.sandbox.protocol import Folder
from grader.sandbox.syscalls import Filter

READ = AccessFs.READ_FILE | AccessFs.EXECUTE
NO_NEW_PRIVILEGES, CAPABILITIES_V3, READ_ANY_FILE = 38, 0x20080522, 1 << 2

_libc = ctypes.CDLL(None, use_errno=True)


class Confinement:
    """Prepared once, by the server. With a `user` to become, it does without what Linux lacks."""

    def __init__(
        self, folder: Folder, whole: list[str], listed: list[str], user: int | None
    ) -> None:
        self._user = user
        self._ruleset = self._layer(lambda: _ruleset(folder, whole, listed))
        self.filter = self._layer(Filter)
        # gVisor has no listeners, and under WSL2 the one that is allowed may be taken.
        self._plain_filter = self._layer(lambda: Filter(asks=False)) if user else None
        self._header = ctypes.create_string_buffer(struct.pack("Ii", CAPABILITIES_V3, 0))
        held = ctypes.create_string_buffer(24)
        _check(_libc.capget(self._header, held))
        # Root may need this one to reach a Python in someone's home. Landlock overrules it.
        kept = 0 if user else struct.unpack_from("I", held)[0] & READ_ANY_FILE
        self._capabilities = struct.pack("6I", kept, kept, 0, 0, 0, 0)
        _check(_libc.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0))

    def enter(self) -> int | None:
        """Confine this process and all that it starts. Gives the filter's listener."""
        if self._user:
            os.setgroups([])
            os.setgid(self._user)
            os.setuid(self._user)
        _check(_libc.capset(self._header, self._capabilities))
        if self._ruleset is not None:
            landlock.restrict_self(self._ruleset, None)
            os.close(self._ruleset)  # or it could add rules for the next student
        listener = self._layer(self.filter.load) if self.filter else None
        if listener is None and self._plain_filter:
            self._layer(self._plain_filter.load)
        return listener

    def _layer[Layer](self, make: Callable[[], Layer]) -> Layer | None:
        with suppress(*(OSError, RuntimeError, landlock.LandlockError) if self._user else ()):
            return make()
        return None


def _ruleset(folder: Folder, whole: list[str], listed: list[str]) -> landlock.RulesetFd:
    version = landlock.get_abi_version()
    handled = landlock.RulesetAttr()
    handled.handled_access_fs = everything = abi.get_supported_fs(version)
    handled.handled_access_net = abi.get_supported_net(version)
    handled.scoped = abi.get_supported_scope(version)
    ruleset = landlock.create_ruleset(handled)
    rights = dict.fromkeys([*listed, str(folder.imports)], AccessFs.READ_DIR)
    for path in (*whole, str(folder.data)):
        rights[path] = READ | AccessFs.READ_DIR if os.path.isdir(path) else READ  # noqa: PTH112
    rights[os.devnull] = AccessFs.READ_FILE | AccessFs.WRITE_FILE
    rights[str(folder.scratch)] = everything
    for path, access in rights.items():
        rule = landlock.PathBeneathAttr()
        with suppress(FileNotFoundError, PermissionError):
            rule.allowed_access, rule.parent_fd = access, os.open(path, os.O_PATH)
            landlock.add_rule(ruleset, rule)
            os.close(rule.parent_fd)
    return ruleset


def _check(status: int) -> None:
    if status:
        raise OSError(os.strerror(ctypes.get_errno()))
