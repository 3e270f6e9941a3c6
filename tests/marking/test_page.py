"""marking.html in Chromium, and what the grader makes of the files that it saves."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import permutations
from random import Random

import pytest
from marking.classroom import (
    ASKED,
    CHART,
    MODEL,
    filled_in,
    new_output,
    paper_of,
    png,
    shown,
    work_of,
    write_assignment,
)
from msgspec.json import encode

from grader.errors import GraderError
from grader.marking import (
    Held,
    is_marking_file,
    marking_page,
    notebook_page,
    notebook_path,
    read_marking,
)

WORTH = {"why": 4, "chart": 3, "clarity": 2}
SAID = {
    "ann": "Oslo is a hot key.",
    "bo": "Oslo  is a\nhot key .",
    "cy": "The mappers are slow. Signed, Cyrus Vance",
    "di": "One reducer gets all of Oslo.",
    "ed": "",
    "flo": "",
}


@pytest.fixture
def papers(weather):
    return [
        paper_of(
            weather, id, filled_in(weather, why, png(number)), {"cy": "Vance, Cyrus"}.get(id, "")
        )
        for number, (id, why) in enumerate(SAID.items())
    ]


@pytest.fixture
def publish(weather, papers, tmp_path):
    def write(papers=papers, files=(), worth=WORTH):
        page = marking_page(weather, read_marking(files, weather, worth), papers)
        (tmp_path / "marking.html").write_bytes(page.encode())
        return tmp_path / "marking.html"

    return write


@pytest.fixture
def save(tmp_path):
    def download(page):
        with page.expect_download() as started:
            page.keyboard.press("Control+s")
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}-{started.value.suggested_filename}"
        started.value.save_as(path)
        return path

    return download


@pytest.fixture
def points(weather, papers):
    def given(*files, part="why", worth=WORTH):
        marking = read_marking(files, weather, worth)
        return {p.student: g.points for p in papers for g in marking.given(p) if g.part == part}

    return given


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def mark(page, excerpt, *keys):
    page.locator("#list button", has_text=excerpt).click()
    press(page, *keys)


def test_marking_from_the_keyboard(weather, papers, publish, new_marker, save, points):
    page = new_marker(publish())
    assert ASKED in page.inner_text("#prompt")
    assert page.inner_text("#model").strip() == MODEL
    assert page.locator("#list button").count() == 4
    assert "Left blank" in page.inner_text("#answer")
    assert "2 students" in page.inner_text("#whose")
    press(page, "0")
    mark(page, "hot key", "1", "2", "2")
    mark(page, "mappers", "1", "3", "c")
    page.keyboard.type("Look at 1 key, f of them.")
    press(page, "Control+Enter")
    assert "One reducer" in page.inner_text("#answer")
    press(page, "f", "Enter")
    assert "Draw a bar" in page.inner_text("#prompt")
    assert page.evaluate("document.querySelector('#answer img').decode().then(() => true)")

    file = save(page)
    assert is_marking_file(file)
    assert points(file) == {"ann": 2, "bo": 2, "cy": 1, "di": 4, "ed": 0, "flo": 0}
    [given] = read_marking([file], weather, WORTH).given(papers[2])
    assert given.items == [("Names the hot key", 2), ("Blames the mappers", -1)]
    assert given.comment == "Look at 1 key, f of them."
    assert points(file, worth={"why": 2})["cy"] == 0.5
    assert set(points(file, worth={}).values()) == {None}


def test_an_items_points_change_for_all_who_have_it(publish, new_marker, save, points):
    page = new_marker(publish())
    mark(page, "hot key", "1")
    mark(page, "One reducer", "1", "i")
    press(page, *"Example", "Tab", *"0.25", "Enter")
    press(page, "e")
    page.keyboard.type("3\n")
    assert sorted(page.locator("#list b").all_inner_texts()) == ["", "", "3", "3.25"]
    assert points(save(page)) == {"ann": 3, "bo": 3, "di": 3.25}
    press(page, "z")
    assert points(save(page)) == {"ann": 2, "bo": 2, "di": 2.25}


def test_a_comment_or_a_slip_of_the_finger_gives_no_points(publish, new_marker, save, points):
    page = new_marker(publish())
    mark(page, "mappers", "c", "x", "Escape", "a", "2", "0", "Enter")
    assert points(save(page)) == {"cy": None}


def test_code_is_marked_down_from_full_marks(publish, new_marker, save, points):
    page = new_marker(publish())
    press(page, "]", "]", "1")
    assert "max(values)" in page.inner_text("#answer")
    assert points(save(page), part="clarity") == dict.fromkeys(SAID, 1.5)


def test_the_page_and_the_grader_agree_on_every_score(publish, new_marker, save, points):
    worth, random = {"chart": 1.7}, Random(0)
    page = new_marker(publish(worth=worth))
    page.check("#names")
    page.evaluate("document.activeElement.blur()")
    press(page, "i")
    press(page, *"Misleads", "Tab", *"-0.45", "Enter")
    for _ in range(60):
        key = random.choice("1122330fjjkza")
        press(page, key)
        if key == "a":
            page.keyboard.type(f"{random.uniform(-1, 1):.2f}\n")
    rows = [row.split("\n") for row in page.locator("#list button").all_inner_texts()]
    on_page = {row[0].replace("Vance, Cyrus (cy)", "cy"): float(row[1]) for row in rows if row[1:]}
    assert len(on_page) > 2
    assert points(save(page), part="chart", worth=worth) == pytest.approx(on_page, abs=0.0051)


def test_names_are_hidden_until_asked_for(publish, new_marker):
    page = new_marker(publish())
    mark(page, "mappers")
    assert "Vance" not in page.inner_text("body")
    assert "cy" not in page.get_attribute("#whose a", "href")
    page.check("#names")
    assert "Vance, Cyrus" in page.inner_text("#whose")
    assert "Signed, Cyrus Vance" in page.inner_text("#answer")


def test_work_outlives_a_reload_a_closed_tab_and_a_regrade(
    papers, publish, new_marker, save, points
):
    path = publish()
    page = new_marker(path)
    mark(page, "mappers", "1", "c", "H", "m")
    page.reload()
    assert (page.inner_text("#score"), page.input_value("#comment")) == ("2 of 4", "Hm")
    assert "not yet in a file" in page.inner_text("#status")
    second = page.context.new_page()
    second.goto(path.as_uri())
    mark(second, "hot key", "f")
    page.locator("#list button", has_text="hot key").locator("b", has_text="4").wait_for()
    mark(page, "One reducer", "2")
    page.close()
    second.close()

    again = page.context.new_page()
    again.goto(publish(papers[1:]).as_uri())
    assert points(save(again)) == {"ann": 4, "bo": 4, "cy": 2, "di": 2}
    assert again.inner_text("#status") == ""
    another_class = [paper._replace(student=paper.student + "2") for paper in papers]
    again.goto(publish(another_class).as_uri())
    assert points(save(again)) == {}


def test_shares_cover_the_class_once_and_merge_in_any_order(publish, new_marker, save, points):
    files, path = [], publish()
    for share in "123":
        page = new_marker(path)
        page.fill("#shares", "3")
        page.fill("#share", share)
        press(page, "Escape", *["1", "j"] * page.locator("#list button").count())
        if share == "2":
            press(page, "e", "1", "Enter")
        files.append(save(page))
    assert sorted(id for file in files for id in points(file)) == sorted(SAID)
    for order in permutations(files):
        assert points(*order) == dict.fromkeys(SAID, 1)


def test_markers_who_disagree_are_asked_and_a_revision_is_not(publish, new_marker, save, points):
    pages, files = [new_marker(publish()), new_marker(publish())], []
    for page, marker, key in zip(pages, ["Kim", "Lee"], "1f", strict=True):
        page.fill("#marker", marker)
        mark(page, "hot key", "2")
        mark(page, "mappers", key)
        files.append(save(page))
    assert files[0].name.endswith("marks-weather-Kim.json")
    assert points(*files) == {"ann": 2, "bo": 2, "cy": None}

    pages[0].set_input_files("#files", files[1])
    for page in pages[0], new_marker(publish(files=files)):
        page.locator("#parts", has_text="1 to settle").wait_for()
        mark(page, "mappers")
        page.locator("#rivals button", has_text="Lee: 4").click()
        mark(page, "hot key", "1")
        assert points(save(page), *files) == {"ann": 4, "bo": 4, "cy": 4}


def test_an_item_that_markers_changed_differently_waits(publish, new_marker, save, points):
    files = []
    for excerpt, worth in {"hot key": "1", "mappers": "3"}.items():
        page = new_marker(publish())
        mark(page, excerpt, "1", "e", worth, "Enter")
        mark(page, "One reducer", "2")
        files.append(save(page))
    assert points(*files) == {"ann": None, "bo": None, "cy": None, "di": 2}
    page = new_marker(publish(files=files))
    page.locator("#rivals button", has_text="+3").click()
    assert points(*files, save(page)) == {"ann": 3, "bo": 3, "cy": 3, "di": 2}


def test_a_changed_answer_loses_its_mark_and_says_so(weather, papers, publish, new_marker, save):
    page = new_marker(publish())
    mark(page, "mappers", "3", "]", "f", "j", "f", "j", "f", "j", "f", "j", "f", "j", "f")
    file = save(page)
    again = paper_of(weather, "cy", filled_in(weather, "It is the key.", png(2)))
    why, chart = read_marking([file], weather, WORTH).given(again)
    assert (why.points, "changed" in why.unused, chart.points) == (None, True, 3)
    page = new_marker(publish([again], [file]))
    assert "Blames the mappers" in page.inner_text("#notices")


def test_an_edit_of_the_lesson_costs_no_marks(weather, papers, publish, new_marker, save, tmp_path):
    page = new_marker(publish())
    mark(page, "mappers", "1", "]", "]", "1")
    file = save(page)
    edited = write_assignment(tmp_path)
    lesson = edited.notebook_path.read_text(encoding="utf-8")
    lesson = lesson.replace("finish last", "end last").replace("Each station", "Every station")
    edited.notebook_path.write_text(lesson, encoding="utf-8")
    paper = paper_of(edited, "cy", filled_in(weather, SAID["cy"], png(2)))
    assert paper.answers.written["why"] != papers[2].answers.written["why"]
    marking = read_marking([file], edited, WORTH)
    assert [given[:2] for given in marking.given(paper)] == [("why", 2), ("clarity", 1.5)]
    assert new_marker(publish([paper], [file])).inner_text("#score") == "2 of 4"


def test_a_mark_from_a_spreadsheet_stands(weather, papers, publish, new_marker, save):
    ann, bo = papers[0]._replace(elsewhere={"why": 1}), papers[1]
    page = new_marker(publish([ann, bo]))
    assert "1 of them have a mark from a spreadsheet" in page.inner_text("#notices")
    press(page, "f")
    marking = read_marking([save(page)], weather, WORTH)
    assert (marking.given(ann), marking.given(bo)[0].points) == ([], 4)


def test_held_work_is_settled(weather, publish, new_marker, save):
    held = Held("It needs `<seaborn>`.", {"hottest": (1, 4)})
    papers = [
        paper_of(weather, body, filled_in(weather, body=body), held=held)
        for body in ("a", "b", "c")
    ]
    page = new_marker(publish(papers))
    assert "It needs <seaborn>." in page.inner_text("#notices")
    press(page, "0", "Enter", "f", "Enter", "a", "2", "Enter")
    marking = read_marking([save(page)], weather, WORTH)
    given = [each for paper in papers for each in marking.given(paper)]
    assert sorted(each[:2] for each in given) == [("hottest", 1), ("hottest", 3), ("hottest", 4)]
    [mended] = marking.given(papers[0]._replace(held=None))
    assert (mended.points, "no longer" in mended.unused) == (None, True)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"weather"', '"cards"', "holds marks for cards"),
        ('"marks":[', '"marks":[[', "is not"),
        ('"share":0.5', '"share":"half"', "is not"),
    ],
)
def test_a_wrong_file_is_refused(weather, publish, new_marker, tmp_path, old, new, complaint):
    path = tmp_path / "wrong.json"
    path.write_bytes(
        encode(read_marking([], weather, WORTH).saved()).replace(old.encode(), new.encode())
    )
    with pytest.raises(GraderError, match=complaint):
        read_marking([path], weather, WORTH)
    page = new_marker(publish())
    page.set_input_files("#files", path)
    page.locator("#alert", has_text=complaint).wait_for()


@pytest.fixture
def server():
    """Our own server on the loopback interface, and the paths that it has been asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}", asked
        listening.shutdown()


@pytest.mark.parametrize("with_policy", [True, False], ids=["as written", "without its policy"])
def test_nothing_of_a_students_runs_or_fetches(weather, publish, new_marker, server, with_policy):
    url, asked = server
    run = f"window.ran = 1; fetch('{url}/ran')"
    tags = (
        f'</script><!--<script>{run}</script><img src="{url}/img" onerror="{run}">'
        f'<iframe src="{url}/frame"></iframe><link rel=stylesheet href="{url}/css">'
        f'<style>@import "{url}/import";</style><meta http-equiv=refresh content="0;{url}/go">'
    )
    formulas = (
        rf"$\href{{{url}/a}}{{x}}$ $\text{{{tags}}}$ $\style{{background:url({url}/b)}}{{x}}$"
    )
    markdown = f"{tags}\n\n![]({url}/md) [a](javascript:{run}) <{url}>\n\n{formulas} $n^2$ <key, 1>"
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{run}">'
        f'<image href="{url}/svg" width="9" height="9"/></svg>'
    )
    cells = filled_in(weather, f'{markdown}\n\n```"><img src={url}/fence>\n{tags}\n```', png())
    cells[CHART].source += f"\n{tags}"
    cells[CHART].outputs += [
        shown(text_html=tags, text_plain=tags),
        shown(application_javascript=run),
        shown(text_markdown=markdown),
        shown(image_svg_xml=svg),
        shown(image_png=f'" onerror="{run}'),
        new_output("stream", text=tags),
        new_output("error", ename=tags, evalue=tags, traceback=[]),
    ]
    paper = paper_of(weather, tags, cells, tags, held=Held(tags, {"hottest": (0, 4)}))
    path = publish([paper])
    whole = path.parent / notebook_path(tags)
    whole.parent.mkdir()
    whole.write_bytes(notebook_page(weather, work_of(cells)).encode())
    for file in [] if with_policy else [path, whole]:
        file.write_bytes(file.read_bytes().replace(b"Content-Security-Policy", b"none"))

    page = new_marker(path)
    page.check("#names")
    press(page, "]")
    assert "<key, 1>" in page.inner_text("#answer")
    assert page.locator("#answer msup").count() == 1
    assert page.locator("#answer :is(a, [href], [style])").count() == 0
    page.fill("#comment", tags)
    press(page, "Escape", "]")
    assert tags in page.inner_text("#answer")
    with page.expect_popup() as opened:
        press(page, "o")
    opened.value.wait_for_load_state("networkidle")
    assert opened.value.url.endswith("#chart")
    assert "That is all for today" in opened.value.inner_text("body")
    assert [each.evaluate("window.ran") for each in (page, opened.value)] == [None, None]
    page.goto(f"{url}/reachable")
    assert set(asked) - {"/favicon.ico"} == {"/reachable"}


def test_a_class_with_heavy_plots_fits(weather, papers, publish, monkeypatch):
    # A thirtieth of the class, in a thirtieth of the room.
    monkeypatch.setattr("grader.marking.desk.SMALLEST_CLASS", 10)
    heavy = [paper_of(weather, str(n), filled_in(weather, "", png(n, 500))) for n in range(10)]
    empty = publish([]).stat().st_size
    page = publish(heavy).read_text(encoding="utf-8")
    assert len(page) - empty < 25e6 / 30
    assert page.count("data:image/webp") == 10
    assert publish(heavy).read_text(encoding="utf-8") == page


def test_a_reworded_item_stays_for_those_who_have_it(weather, papers, tmp_path):
    saved = json.loads(encode(read_marking([], weather, WORTH).saved()))
    for item in saved["items"]:
        if item["part"] == "why" and item["text"]:
            item["id"] = item["text"] = f"Once: {item['text']}"
    answer = papers[0].answers.written["why"].digest
    saved["marks"] = [{"part": "why", "id": answer, "items": ["Once: Names the hot key"]}]
    (tmp_path / "old.json").write_text(json.dumps(saved), encoding="utf-16")
    marking = read_marking([tmp_path / "old.json"], weather, WORTH)
    assert is_marking_file(tmp_path / "old.json")
    assert marking.given(papers[0])[0].items == [("Once: Names the hot key", 2)]
    assert b"Once: Blames" not in encode(marking.saved())
