#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
umask 022
root="${AUTOGRADER_ROOT:-/autograder}"
kit="${AUTOGRADER_KIT:-/opt/mrgrade}"  # not under $root, which students' code can't enter

if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    apt-get install --yes python3-pip
fi

# Gradescope's Ubuntu has an older Python, so uv fetches one.
python3 -m pip install --quiet --no-cache-dir --target "$kit/tools" uv
export UV_PYTHON_INSTALL_DIR="$kit/python"
export UV_NO_CACHE=1  # a cache would be one more copy of the solutions
# Not a Python in root's home, which students' code could not read.
PATH=/usr/local/bin:/usr/bin:/bin "$kit/tools/bin/uv" venv --python 3.15 "$kit/venv"
"$kit/tools/bin/uv" pip install --compile-bytecode --python "$kit/venv" \
    "$root"/source/mrlib-*.whl -r "$root/source/libraries.txt"

# Nor may the uploaded zip be readable, should the image's builder have left it lying about.
find "${TMPDIR:-/tmp}" -maxdepth 1 -name '*autograder*.zip' -exec chmod go-rwx {} +
"$kit/venv/bin/python" -I -c 'import grader.gradescope.running, matplotlib.pyplot'

# The grader's test of itself. If it fails, so does the build.
"$kit/venv/bin/python" -I -m grader.gradescope.running "$root" --set-up
