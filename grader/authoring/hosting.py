"""`mrgrade release --url`: notebooks that fetch the kit from where the handout is hosted."""

from pathlib import Path
from urllib.parse import quote, urlsplit

import nbformat

from grader.assignment import Assignment
from grader.errors import GraderError
from grader.setup_cell import KIT_LIST, setup_cell

HEADING = "# Written by mrgrade release. Each notebook's first cell installs this.\n"
# These show a folder as a page, or behind a sign-in, and don't serve its files by their names.
NOT_HOSTS = {"github.com", "gitlab.com", "drive.google.com", "dropbox.com"}
FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}}  # on Colab, and in JupyterLab


def address(url: str | None, out: Path) -> str | None:
    """Of the handout's folder, ending in a slash. Given once, it holds for later releases."""
    listed = (out / KIT_LIST).read_text("utf-8", "replace") if (out / KIT_LIST).exists() else None
    if url is None:
        is_ours = listed is not None and listed.startswith(HEADING)
        return str(listed).removeprefix(HEADING).rpartition("/")[0] + "/" if is_ours else None
    if listed is not None and not listed.startswith(HEADING):
        raise GraderError(f"{out / KIT_LIST} is in the way: --url writes a file of that name.")
    return _checked(url.strip())


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname or "", parts.port
        netloc = parts.netloc.encode("idna").decode()
    except ValueError as error:
        raise GraderError(f"--url {url} is not a web address: {error}.") from error
    if parts.scheme not in ("http", "https") or not host or netloc != quote(netloc, safe=":@[]"):
        raise GraderError(f"--url takes an address like https://example.edu/course, not {url}.")
    if "@" in netloc or parts.query or parts.fragment or host.removeprefix("www.") in NOT_HOSTS:
        raise GraderError(
            "--url needs a plain web folder, with no password, ? or #, that gives anyone a file "
            "when its name is added to the address. GitHub Pages does; a repository's page or a "
            "shared drive's link doesn't."
        )
    return f"{parts.scheme}://{netloc}{quote(parts.path, safe='/%').rstrip('/')}/"


def kit_list(url: str, wheel: Path) -> str:
    return f"{HEADING}{url}{wheel.name}\n"


def with_setup_cell(text: str, assignment: Assignment, url: str) -> str:
    """The fingerprint stays, since this is the same version of the assignment."""
    notebook = nbformat.reads(text, as_version=4)
    data = [path.relative_to(assignment.folder).as_posix() for path in assignment.data_files()]
    cell = nbformat.v4.new_code_cell(setup_cell(url, data), id="setup", metadata=FOLDED)
    notebook.cells.insert(0, cell)
    return nbformat.writes(notebook) + "\n"
