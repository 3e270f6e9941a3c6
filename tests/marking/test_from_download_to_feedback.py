"""An instructor's whole round: a Canvas download, marking in Chromium, grades and feedback."""

import shutil
from zipfile import ZipFile

from authoring.commands import grades_in, succeed
from marking.classroom import CHART, as_file, filled_in, png

SETTINGS = "[marked]\nwhy = 2\nclarity = 1\nchart = { points = 3, extra_credit = true }\n"
NEEDS_A_LIBRARY = "import a_library_that_is_not_here\n    yield station, max(values)"


def test_from_download_to_feedback(weather, new_marker, tmp_path):
    def hand_in(**notebooks):
        with ZipFile(tmp_path / "submissions.zip", "w") as download:
            for number, (name, cells) in enumerate(notebooks.items(), 101):
                download.writestr(f"{name}_{number}_9{number}_weather.ipynb", as_file(cells))

    def grade(*more):
        succeed("grade", weather.folder, "submissions.zip", "--out", "out", *more, cwd=tmp_path)
        rows = grades_in(tmp_path / "out").values()
        return sorted((row["status"], row["total"], row["out_of"]) for row in rows)

    def mark(part, excerpt, *keys):
        page.locator("#parts button", has_text=part).click()
        page.locator("#list button", has_text=excerpt).first.click()
        for key in keys:
            page.keyboard.press(key)

    notebooks = {
        "ann": filled_in(weather, "Oslo is a hot key.", png()),
        "bo": filled_in(weather),
        "cy": filled_in(weather, "One reducer gets it all.", body=NEEDS_A_LIBRARY),
    }
    notebooks["ann"][CHART].source += "\nwhile True: pass"  # a plot is never drawn again
    hand_in(**notebooks)
    assert grade() == [("graded", "4", "4"), ("graded", "4", "4"), ("held", "", "4")]
    (tmp_path / "settings.toml").write_text(SETTINGS, encoding="utf-8")
    assert {total for _, total, _ in grade("--settings", "settings.toml")} == {""}

    page = new_marker(shutil.copy(tmp_path / "out/marking.html", tmp_path / "sent alone.html"))
    assert "a_library_that_is_not_here" in page.inner_text("#notices")
    mark("Held", "def", "f")
    mark("why", "(blank)", "0")
    mark("why", "hot key", "1", "c", *"Say <b>who</b>.", "Escape")
    mark("why", "One reducer", "f")
    mark("chart", "plt.bar", "1")
    mark("clarity", "def", "f", "j", "f")
    with page.expect_download() as started:
        page.click("#save")
    started.value.save_as(tmp_path / "marks.json")

    marked = grade("--settings", "settings.toml", "--marks", "marks.json")
    assert [row[1:] for row in marked] == [("5", "7"), ("7", "7"), ("8", "7")]
    feedback = [new_marker(path).inner_text("body") for path in tmp_path.glob("out/feedback/*")]
    [anns] = [text for text in feedback if "Say <b>who</b>." in text]
    assert ("Names the hot key" in anns, "Has a bar for each station" in anns) == (True, True)
    assert not any("go to one reducer" in text or "Blames the" in text for text in feedback)

    (tmp_path / "marks.json").unlink()
    hand_in(**notebooks | {"bo": filled_in(weather, "Now I know.")})
    assert [row[1] for row in grade("--settings", "settings.toml")] == ["7", "8", ""]
    page = new_marker(tmp_path / "out/marking.html")
    mark("why", "Now I know")
    assert "has changed since it was marked" in page.inner_text("#notices")
    with page.expect_popup() as opened:
        page.click("#whose a")
    assert "Now I know." in opened.value.inner_text("body")
