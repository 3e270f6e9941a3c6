"""The saved player, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import mrlib as mr

STEPS = ["split", "map", "combine", "shuffle", "sort", "group", "reduce"]
FINISH = "document.getAnimations().forEach(animation => animation.finish())"
PHONE = (390, 750)


def current(page):
    return page.locator("[aria-current=step]").text_content()


def titles(page, selector):
    return page.locator(f"{selector} > title").all_text_contents()


def drawn(page, selector):
    return page.locator(f"{selector}:not(.hidden) text").all_text_contents()


def look_up(page, text):
    page.fill("#find", text)
    page.keyboard.press("Enter")
    return page.text_content("#status")


def test_every_step_of_every_run_fits_a_projector_and_a_phone(play, run):
    page = play(run)
    assert page.evaluate("checks.layout(15)") == []
    assert ("fail" in page.text_content("#sentence")) == (run.failure is not None)
    page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    page.wait_for_function("() => document.querySelector('svg').clientWidth < 390")
    assert page.evaluate("checks.layout(24)") == []


@pytest.mark.parametrize("size", [(1280, 720), PHONE])
@pytest.mark.parametrize("name", ["sonnet", "sonnet combined", "large", "many tasks"])
def test_a_sentence_names_only_keys_that_are_drawn(play, runs, name, size):
    page, named = play(runs(name), size), 0
    for _ in STEPS:
        keys = re.findall(r"'([^']+)'[ .,]", page.text_content("#sentence").replace("'s", ""))
        assert set(keys) <= set(drawn(page, ".sprite"))
        named += len(keys)
        page.keyboard.press("ArrowRight")
    assert named >= 4


@pytest.mark.parametrize("name", ["sonnet", "three lines", "large map only", "large close"])
def test_what_is_drawn_and_what_is_marked_add_up_to_the_whole(play, runs, name):
    page, cost = play(runs(name)), runs(name).cost
    page.keyboard.press("End")
    marks = " ".join(drawn(page, ".mark"))
    for kind, noun, total in ("record", "record", cost.records), ("group", "key", cost.keys):
        marked = sum(map(int, re.findall(rf"(\d+) {noun}", marks)))
        assert page.locator(f"[data-kind={kind}]:not(.closing)").count() + marked == total


def test_a_record_is_marked_with_the_pairs_that_are_left_out(play, runs):
    page = play(runs("sonnet"))
    page.click("#next")
    lines = [title.split(", ", 1)[1] for title in titles(page, ".record")]
    marked = sum(int(mark) for mark in drawn(page, ".mark") if mark.startswith("+"))
    words = sum(len(line[1:-1].split()) for line in lines)
    assert marked > 0 and page.locator("[data-kind=pair]").count() + marked == words


def test_the_ends_of_lines_and_values_are_not_cut(play, runs):
    assert not any("…" in text for text in drawn(play(runs("rhymes")), ".record"))
    for name, value in ("join", "('department', 'Maths')"), ("stripes", "sat"):
        page = play(runs(name))
        page.keyboard.press("End")
        assert value in " ".join(drawn(page, ".pair"))
        assert not any("…" in text for text in drawn(page, ".sprite"))


def test_any_key_or_output_of_2000_pairs_can_be_looked_up(play):
    records = [(number, f"word{number}") for number in range(2000)]
    page = play(mr.trace(lambda number, word: (word, number), mr.sum_values, records))
    for number in 0, 199, 1999:
        assert "came from 1 record and led to 1 output" in look_up(page, f"word{number}")
        assert titles(page, ".lit.record") == [f"record {number}, 'word{number}'"]
    assert look_up(page, "('word77', 77)").startswith("The output ('word77', 77) came from 1 rec")
    page.fill("#find", "word2000")
    assert page.text_content("#entries").strip() == "Nothing matches."


def test_a_larger_run_says_that_only_part_can_be_searched(play, runs):
    page = play(runs("large"))
    page.fill("#find", "key 900")
    assert "only part" in page.text_content("#entries")


def test_a_mark_lists_what_it_stands_for(play, runs):
    page = play(runs("sonnet"))
    page.keyboard.press("End")
    mark = page.locator(".mark", has_text="keys").last
    count = int(re.search(r"\d+", mark.text_content())[0])
    mark.click()
    expect(page.locator("#entries button")).to_have_count(count)
    name = page.locator("#entries button").last.text_content()
    page.locator("#entries button").last.click()
    assert titles(page, ".chosen") == [name]


def test_a_long_record_can_be_read_in_full(play):
    text = " ".join(f"w{number}" for number in range(3000))
    page = play(mr.trace(lambda name, text: (name, len(text)), mr.sum_values, [("long", text)]))
    page.click(".record")
    page.click("#details")
    assert page.text_content("#entries pre") == f"'long', '{text}'"


def test_a_joins_output_comes_from_all_that_its_call_received(play, runs):
    status = look_up(play(runs("join")), "('Maths', 5)")
    assert status.endswith("came from 4 records, counting all that its reducer call received.")


def test_a_chain_plays_job_by_job(play, runs):
    page, seen = play(runs("chain")), []
    for _ in range(16):
        seen.append((page.text_content("[aria-pressed=true]")[:5], current(page)))
        page.keyboard.press("ArrowRight")
    later = [(job, step) for job in ("Job 2", "Job 3") for step in STEPS]
    assert seen == [("Job 1", "split"), ("Job 1", "map"), *later]


def test_pairs_from_close_come_from_their_task_and_counters_show(play, runs):
    page = play(runs("close"))
    page.click("#next")
    page.locator("[data-kind=pair]", has_text="mat").click()
    assert titles(page, ".lit[data-kind=record]") == [
        "record 1, 'the cat sat on the mat'",
        "record 2, 'the dog sat'",
        "close() of map task 0",
    ]
    assert page.text_content("#counters").endswith("lines = 3")


def test_a_secondary_sort_orders_whole_keys_and_then_groups_them(play, runs):
    page = play(runs("secondary sort"))
    page.click("#steps >> text=sort")
    chips = page.locator("[data-kind=shuffled] .solid", has_text="Oslo").all()
    downwards = sorted(chips, key=lambda chip: chip.bounding_box()["y"])
    assert [chip.text_content() for chip in downwards] == [f"('Oslo', {day})" for day in (1, 2, 3)]
    page.click("#next")
    assert "group ('Oslo', [-7, -4, -2])" in titles(page, ".key:not(.hidden)")


def test_a_frame_with_no_width_yet_does_not_hang(play, runs):
    assert "is cut into 3 splits" in play(runs("sonnet"), size=(1, 1)).text_content("#sentence")


def test_space_plays_after_a_click(play, runs):
    page = play(runs("words"))
    page.locator(".record").first.click()
    page.keyboard.press("Space")
    assert page.text_content("#play") == "Pause"
    assert page.locator(".record.chosen").count() == 1
    page.keyboard.press("/")
    expect(page.locator("#find")).to_be_focused()


def test_without_scripts_the_page_shows_a_still_picture_and_says_why(browser, runs, tmp_path):
    runs("words").save(tmp_path / "run.html")
    page = browser.new_page(java_script_enabled=False)
    page.goto((tmp_path / "run.html").as_uri())
    assert page.get_by_role("img", name="All 3 pairs with the key 'the'").is_visible()
    assert "needs scripts" in page.inner_text("body")
    assert not page.locator("#play").is_visible()
    page.close()


def test_keys_and_buttons_step_through_the_phases(play, runs):
    page = play(runs("combined"))
    told = {}
    for _ in STEPS:
        told[current(page)] = page.text_content("#sentence")
        page.keyboard.press("ArrowRight")
    assert list(told) == STEPS
    assert "14 pairs become 10" in told["combine"]
    assert "[('a', 2), ('and', 1)" in told["reduce"]
    page.click("#back")
    assert current(page) == "group"
    page.get_by_role("button", name="map", exact=True).click()
    assert current(page) == "map"


def test_play_advances_and_pause_holds(browser, runs, tmp_path):
    runs("words").save(tmp_path / "run.html")
    page = browser.new_page()
    page.clock.install(time=0)
    page.goto((tmp_path / "run.html").as_uri())
    page.wait_for_selector("#sentence:not(:empty)")
    page.clock.pause_at(600)
    page.click("#play")
    page.clock.run_for(4000)
    assert (current(page), page.text_content("#play")) == ("combine", "Pause")
    page.keyboard.press("Space")
    page.clock.run_for(20_000)
    assert current(page) == "combine"
    page.keyboard.press("Space")
    page.clock.run_for(20_000)
    assert (current(page), page.text_content("#play")) == ("reduce", "Play")
    page.close()


def test_pairs_travel_and_then_slide_into_order(play, runs):
    page = play(runs("words"), motion="no-preference")
    chips = page.locator("[data-kind=shuffled] .solid")
    page.click("#steps >> text=combine")
    page.evaluate(FINISH)
    places = [chips.first.evaluate("chip => chip.getBoundingClientRect().x")]
    page.evaluate("""() => {
      document.getElementById("next").click();
      for (const motion of document.getAnimations()) motion.pause(), motion.currentTime = 550;
    }""")
    places.append(chips.first.bounding_box()["x"])
    page.evaluate(FINISH)
    places.append(chips.first.bounding_box()["x"])
    assert places[0] + 50 < places[1] < places[2] - 50
    page.click("#next")
    page.evaluate(FINISH)
    downwards = sorted(chips.all(), key=lambda chip: chip.bounding_box()["y"])
    keys = " ".join(chip.text_content() for chip in downwards)
    assert keys == "cat cat mat on sat sat the the the a a and dog dog"


def test_reduced_motion_means_no_animation(play, runs):
    page = play(runs("words"))
    moving = "document.getElementById('next').click(), document.getAnimations().length"
    assert [page.evaluate(moving) for _ in STEPS] == [0] * len(STEPS)


def test_a_click_lights_what_it_came_from_and_led_to(play, runs):
    page = play(runs("combined"))
    page.keyboard.press("End")
    page.locator("[data-kind=output]", has_text="('dog', 2)").click()
    assert titles(page, ".lit.record") == ["record 2, 'the dog sat'", "record 3, 'a cat and a dog'"]
    assert set(page.locator(".lit .solid").all_text_contents()) == {"dog"}
    page.locator(".record", has_text="the dog sat").click()
    assert titles(page, ".lit.output") == [
        f"output {output}" for output in [("sat", 2), ("the", 3), ("dog", 2)]
    ]
    page.keyboard.press("Escape")
    assert page.locator(".lit").count() == 0


def test_a_failed_run_opens_at_the_record_that_failed(play, runs):
    page = play(runs("late map failure"))
    assert current(page) == "map"
    assert titles(page, ".record.failed") == ["record 2, 'the dog sat'"]
    assert page.locator("#steps button:disabled").count() == 5
    assert "of 5,001 records" in page.text_content("#note")


def test_keys_stay_text(play, runs):
    page = play(runs("odd keys"))
    keys = page.locator(".key .part").all_text_contents()
    assert {"</script>", "$x^$", "<!--", "'\"&"} <= set(keys)
    assert len(set(keys)) == len(runs("odd keys").output)


def test_save_refuses_a_name_that_is_not_a_pages(runs, tmp_path):
    with pytest.raises(ValueError, match="savefig"):
        runs("words").save(tmp_path / "run.png")
    assert list(tmp_path.iterdir()) == []
