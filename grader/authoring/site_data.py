"""JupyterLite hands Python its own reading of a text or JSON file, not the file's bytes."""

import json
import re
from mimetypes import guess_type
from pathlib import Path, PurePosixPath
from typing import Any

from grader.errors import GraderError

AS_JSON = re.compile(r"\.[^/]*json[^/]*$")  # JupyterLite's own rule


def refuse_what_would_change(files: dict[str, bytes]) -> None:
    """Or a student's results would differ from the grader's."""
    for name, data in files.items():
        kind = guess_type(f"file{PurePosixPath(name).suffix}")[0] or ""
        if AS_JSON.search(name) and not _survives_javascript(data):
            raise GraderError(
                f"The site would change {name}, as a browser rewrites JSON: 1.0 becomes 1, for "
                "one. Give the file a name that ends in .txt, with no .json in it."
            )
        if (kind.startswith("text/") or kind.endswith("xml")) and not _is_utf8(data):
            raise GraderError(
                f"The site would change {name}, as a browser reads all text as UTF-8. "
                "Save it as UTF-8, or gzip it."
            )


def mark_binary_files(site: Path) -> None:
    """Or `a.csv.gz` is listed as text."""
    for index in site.glob("api/contents/**/all.json"):
        listing = json.loads(index.read_bytes())
        for entry in listing["content"]:
            path = site / "files" / entry["path"]
            if path.is_file() and not _is_utf8(path.read_bytes()):
                entry["mimetype"] = "application/octet-stream"
        index.write_text(json.dumps(listing), encoding="utf-8")


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def _survives_javascript(data: bytes) -> bool:
    """Which has one type of number, and moves keys that are numbers to the front, in order."""
    changes = []

    def note_keys(pairs: list[tuple[str, Any]]) -> None:
        keys = [key for key, _ in pairs]
        numbers = sorted(filter(re.compile("0|[1-9][0-9]*").fullmatch, keys), key=int)
        changes.append(keys[: len(numbers)] != numbers)

    try:
        json.loads(
            data.decode("utf-8-sig"),
            parse_int=lambda text: changes.append(abs(int(text)) > 2**53),
            parse_float=lambda text: changes.append(float(text).is_integer()),
            parse_constant=lambda _: changes.append(True),
            object_pairs_hook=note_keys,
        )
    except ValueError:
        return False
    return not any(changes)
