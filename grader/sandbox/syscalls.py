"""The system calls that students' code may make. Any other fails, as sockets and `ptrace` do."""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Callable, Iterator
from contextlib import suppress

ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3
    pipe pipe2 sendfile copy_file_range ftruncate fsync fdatasync fadvise64 creat umask
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 getdents64
    readlink readlinkat getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 symlink symlinkat
    brk mmap munmap mremap mprotect madvise msync mincore mbind membarrier
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    execve wait4 waitid exit exit_group restart_syscall
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait
    sigaltstack pause alarm setitimer getitimer
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    sendto recvfrom sendmsg recvmsg shutdown getsockname getpeername getsockopt
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    getpid getppid gettid getpgrp getpgid getuid geteuid getgid getegid getgroups getresuid
    getresgid getrlimit getpriority getrandom uname sysinfo
"""
IGNORED = "chmod fchmod fchmodat utimensat"  # they do nothing, so that `shutil.copy` still works
SIGNALS = "kill tgkill"
NEW_NAMESPACES = 0x7E020000
CONTROLS = ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX")
COMMANDS = "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW"

# From linux/seccomp.h. libseccomp's own calls want the filter and its listener in one process.
SET_MODE_FILTER, NEW_LISTENER, CONTINUE = 1, 8, 1
RECEIVE, SEND = 0xC0502100, 0xC0182101
QUESTION, ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
TAKEN = "the one seccomp listener allowed is taken, as it is by WSL2's mirrored networking"


class Filter:
    """Compiled once, by the server, and loaded by each student's process.

    One that `asks` nothing lets processes start and signals go. It is for a user of their own.
    """

    def __init__(self, asks: bool = True) -> None:
        import pyseccomp

        def number(name: str) -> int:
            return pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)

        rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
        with suppress(OSError):  # a tree of tests is quicker to load, where libseccomp has it
            rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, 2)
        for action, names, conditions in _rules(pyseccomp.NOTIFY if asks else pyseccomp.ALLOW):
            for known in (n for n in map(number, names.split()) if n >= 0):
                rules.add_rule(action, known, *conditions)
        with tempfile.TemporaryFile() as file:
            rules.export_bpf(file)
            file.seek(0)
            self._code = ctypes.create_string_buffer(code := file.read())
        self._program = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        self._seccomp, self._signals = number("seccomp"), set(map(number, SIGNALS.split()))
        self._flags = NEW_LISTENER if asks else 0
        self._syscall = ctypes.CDLL(None, use_errno=True).syscall

    def load(self) -> int | None:
        """Bind this process for good. Gives the listener, on which its questions will arrive."""
        listener = self._syscall(self._seccomp, SET_MODE_FILTER, self._flags, self._program)
        if listener < 0:
            number = ctypes.get_errno()
            raise OSError(TAKEN if number == errno.EBUSY else f"seccomp: {os.strerror(number)}")
        return listener if self._flags else None

    def answer(self, listener: int, group: int, may_start: Callable[[], bool]) -> None:
        """Let a signal go only to the submission's own group, and a process start if it may."""
        question = bytearray(QUESTION.size)
        with suppress(OSError):  # the one who asked has died
            fcntl.ioctl(listener, RECEIVE, question)
            identity, _, _, call, _, _, target, *_ = QUESTION.unpack(question)
            refusal = 0
            if call in self._signals:
                refusal = _refuse_signal(ctypes.c_int(target).value, group)
            elif not may_start():
                return  # it waits where it is, to be killed
            fcntl.ioctl(
                listener, SEND, ANSWER.pack(identity, 0, -refusal, CONTINUE * (not refusal))
            )


def _refuse_signal(target: int, group: int) -> int:
    try:
        ours = target in (0, -group) or (target > 0 and os.getpgid(target) == group)
    except ProcessLookupError:
        return errno.ESRCH
    return 0 if ours else errno.EPERM


def _rules(ask: int) -> Iterator[tuple[int, str, list[object]]]:
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

    yield ALLOW, ALLOWED, []
    yield ERRNO(0), IGNORED, []
    yield ERRNO(errno.ENOSYS), "clone3", []  # its flags can't be seen; libc then uses `clone`
    yield ERRNO(errno.ENOTSUP), "listxattr llistxattr", []
    yield ask, f"fork vfork {SIGNALS}", []
    yield ask, "clone", [Arg(0, MASKED_EQ, NEW_NAMESPACES, 0)]
    yield ALLOW, "prlimit64", [Arg(0, EQ, 0)]
    # Unlike a pair of datagram sockets, these can't be pointed at anyone else.
    yield (
        ALLOW,
        "socketpair",
        [Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 15, socket.SOCK_STREAM)],
    )
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        yield ALLOW, name, [Arg(flags, MASKED_EQ, os.O_TRUNC, 0)]
        for mode in (os.O_WRONLY, os.O_RDWR):
            yield ALLOW, name, [Arg(flags, MASKED_EQ, os.O_ACCMODE, mode)]
    for control in CONTROLS:
        yield ALLOW, "ioctl", [Arg(1, EQ, getattr(termios, control))]
    for command in COMMANDS.split():
        yield ALLOW, "fcntl", [Arg(1, EQ, getattr(fcntl, f"F_{command}"))]
