"""Stands in for `docker` and `podman`. It refuses any option that it was not written for.

An image is a folder. Its base borrows this system's programs and this Python's libraries, and the
Dockerfile's own commands run in it. A container is a copy of that, in namespaces of its own or
under gVisor. The file `$STAND_IN/state.json` says how to behave.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from contextlib import suppress
from pathlib import Path

HOME = Path(os.environ["STAND_IN"])
STATE = json.loads((HOME / "state.json").read_text())
LIBRARIES = sysconfig.get_path("purelib")
BORROWED = ["/usr", "/etc/alternatives", "/etc/ld.so.cache", sys.base_prefix, LIBRARIES]
ENVIRONMENT = {"PATH": "/opt/python/bin:/usr/bin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}


def info(_):
    if STATE.get("stopped") == sys.argv[1]:
        sys.exit("Cannot connect to the engine's socket.")
    print(f"Server:\n OSType: {STATE.get('system', 'linux')}")


def image(given):
    sys.exit(not (HOME / "images" / given.tag).exists())


def build(given):
    root, context, folder = HOME / "building", Path(given.context), "/"
    shutil.rmtree(root, ignore_errors=True)
    _make_base(root)
    for line in (context / "Dockerfile").read_text().splitlines():
        word, _, rest = line.partition(" ")
        if word == "WORKDIR":
            (root / (folder := rest)[1:]).mkdir(parents=True)
        elif word == "COPY":
            [source] = context.glob(rest.removesuffix(" ./"))
            shutil.copy(source, root / folder[1:])
        elif word == "RUN":
            index = ["--ro-bind-try", HOME / "index", "/opt/index", "--chdir", folder]
            pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/opt/index", "PIP_QUIET": "1"}
            if subprocess.call([*_bwrap(root), *index, "sh", "-c", rest], env=ENVIRONMENT | pip):
                sys.exit(f"This failed: {rest}")
        elif word == "CMD":
            (root / "command.json").write_text(rest)
        else:
            assert word in ("", "#", "ARG", "FROM", "LABEL"), line
    (HOME / "images" / given.tag).parent.mkdir(parents=True, exist_ok=True)
    root.rename(HOME / "images" / given.tag)


def _make_base(root):
    for name in ("tmp", "var/tmp", "run/lock"):
        (root / name).mkdir(parents=True)
        (root / name).chmod(0o1777)
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    for path in BORROWED:
        (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
    venv.create(python := root / "opt" / "python", symlinks=True)
    (next(python.glob("lib/*/site-packages")) / "borrowed.pth").write_text(LIBRARIES)
    (python / "bin" / "apt-get").symlink_to("/bin/true")


def _bwrap(root):
    command = [shutil.which("bwrap"), "--bind", root, "/", "--proc", "/proc", "--dev", "/dev"]
    command += ["--perms", "1777", "--tmpfs", "/dev/shm", "--unshare-net", "--unshare-ipc"]
    command += ["--unshare-pid", "--as-pid-1", "--die-with-parent", "--new-session"]
    return command + [part for path in BORROWED for part in ("--ro-bind", path, path)]


def run(given):
    assert given.rm and given.interactive
    bundle = HOME / "containers" / given.name
    bundle.mkdir(parents=True)
    subprocess.run(["cp", "-a", HOME / "images" / given.tag, root := bundle / "root"], check=True)
    program = STATE.get("program") or json.loads((root / "command.json").read_text())
    capabilities = [f"CAP_{name}" for name in given.cap_add]
    if STATE.get("gvisor"):
        (bundle / "config.json").write_text(json.dumps(_bundle(program, capabilities)))
        command = [shutil.which("runsc"), "--network=none", "--ignore-cgroups"]
        command += [f"--root={bundle / 'state'}", "run", f"--bundle={bundle}", given.name]
    else:
        command = [*_bwrap(root), "--cap-drop", "ALL"]
        command += [part for name in capabilities for part in ("--cap-add", name)] + program
    # As with a real engine, no signal to the client's group reaches the container.
    signal.signal(signal.SIGINT, lambda *_: None)
    container = subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True)
    (bundle / "pid").write_text(str(container.pid))
    status = container.wait()
    shutil.rmtree(bundle, ignore_errors=True)
    sys.exit(status if status >= 0 else 128 - status)


def _bundle(program, capabilities):
    mounts = [
        {"destination": "/proc", "type": "proc", "source": "proc"},
        {"destination": "/dev/shm", "type": "tmpfs", "source": "shm", "options": ["mode=1777"]},
        *({"destination": p, "type": "bind", "source": p, "options": ["ro"]} for p in BORROWED),
    ]
    process = {
        "args": program,
        "cwd": "/",
        "env": [f"{name}={value}" for name, value in ENVIRONMENT.items()],
        "user": {"uid": 0, "gid": 0},
        "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities),
    }
    return {"ociVersion": "1.0.0", "root": {"path": "root"}, "process": process, "mounts": mounts}


def rm(given):
    with suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int((HOME / "containers" / given.name / "pid").read_text()), signal.SIGKILL)
    shutil.rmtree(HOME / "containers" / given.name, ignore_errors=True)


def _parser():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)
    flag, listed = {"action": "store_true"}, {"action": "append"}
    only = {"--network": "none", "--pull": "never", "--log-driver": "none", "--cap-drop": "ALL"}
    for action, arguments in {
        info: {},
        image: {"verb": {"choices": ["inspect"]}, "tag": {}},
        build: {"--tag": {}, "--build-arg": {}, "context": {}},
        run: {"--name": {}, "--rm": flag, "--interactive": flag, "--cap-add": listed, "tag": {}}
        | {name: {"choices": [value], "required": True} for name, value in only.items()},
        rm: {"--force": flag, "name": {}},
    }.items():
        command = commands.add_parser(action.__name__, allow_abbrev=False)
        command.set_defaults(action=action)
        for name, options in arguments.items():
            command.add_argument(name, **options)
    return parser


if __name__ == "__main__":  # the first argument is the name by which it was called
    os.umask(0o022)
    with (HOME / "calls").open("a") as calls:
        print(*sys.argv[1:3], file=calls)
    given = _parser().parse_args(sys.argv[2:])
    given.action(given)
