"""The HTML pages, in a real browser."""

import itertools
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from bandit_agents import UCB1, EpsilonGreedy, Random
from bandit_envs.cli.output import command_line
from bandit_envs.experiments import advise, compare, load, watch
from bandit_envs.text import signed

NASTY = ["</script><img src=x onerror=alert(1)>", "$$x$$ & {{7*7}} @y0"]
OPTIONS = {"click_rates": [0.2, 0.7], "labels": NASTY, "horizon": 1_000}
AGENTS = dict(zip(NASTY, [Random(), UCB1()], strict=True))
TOTALS = pd.DataFrame({"variant": NASTY, "impressions": [9_000, 9_000], "clicks": [300, 500]})


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens what ``write`` writes, on a phone. The page must be quiet, small and not too wide."""
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}, has_touch=True), []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))

    def open_page(write):
        write(path := tmp_path / "page.html")
        assert path.stat().st_size < 2.5e6
        page.goto(path.as_uri())
        return page

    yield open_page
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_timeout(200)  # for the charts to follow
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert (trouble, page.locator("img").count()) == ([], 0)
    page.close()


def tooltip(page):
    page.wait_for_selector("body[data-ready]")
    page.mouse.move(0, 0)
    page.locator(".chart").first.tap()
    return page.locator(".values").first


def test_the_slider_the_keyboard_and_the_button_move_a_film(visit):
    film = watch("ThumbnailBandit-v0", AGENTS, env_kwargs=OPTIONS)
    page = visit(film.save)
    slider, heading = page.get_by_role("slider"), page.locator("output")
    panel, frame = page.locator(".panels section").last, film.frames[NASTY[1]][70]
    slider.fill("70")
    expect(heading).to_have_text(f"Step {frame.step} of 1,000")
    expect(panel.locator(".pulls span")).to_have_text([str(count) for count in frame.pulls])
    expect(panel.locator(".chosen th")).to_contain_text(NASTY[frame.arm])
    expect(panel.locator("tbody tr").last).to_contain_text(
        f"bound {frame.belief['bound'][1]:.2f}"[:9]
    )
    expect(panel.locator(".caption")).to_contain_text(f"Regret so far: {frame.regret:.3g}")
    expect(panel.locator("h2")).to_have_text(NASTY[1])

    slider.press("Home")
    slider.press("ArrowRight")
    expect(heading).to_have_text("Step 2 of 1,000")
    page.get_by_role("button", name="Play").press("Enter")
    expect(heading).not_to_have_text("Step 2 of 1,000")
    page.get_by_role("button", name="Pause").click()
    paused_at = heading.inner_text()
    page.wait_for_timeout(700)
    assert heading.inner_text() == paused_at


@pytest.mark.sample(0, thorough=1)
@pytest.mark.parametrize(
    "env", ["BernoulliBandit-v0", "LinearBandit-v0", "ThumbnailTitleBandit-v0"]
)
def test_many_arms_fit_a_laptop_too(visit, env):
    page = visit(watch(env, [Random(), UCB1(), EpsilonGreedy()], horizon=20).save)
    page.set_viewport_size({"width": 1280, "height": 720})
    panels, curves = (page.locator(each).bounding_box() for each in (".panels", ".curves"))
    assert panels["y"] + panels["height"] <= curves["y"] + 1


@pytest.mark.thorough
def test_the_curves_are_in_view_in_a_notebook(visit):
    output = watch("PiecewiseBandit-v0", horizon=20)._repr_html_()
    page = visit(lambda path: path.write_text(f"<main>{output}</main>"))
    page.set_viewport_size({"width": 860, "height": 900})
    frame = page.locator("iframe").bounding_box()
    curves = page.frame_locator("iframe").locator(".curves").bounding_box()
    assert curves["y"] + curves["height"] <= frame["y"] + frame["height"] + 1


@pytest.mark.thorough
def test_a_film_fits_a_laptop_obeys_the_keys_at_once_and_does_not_jump(visit):
    page = visit(watch("ThumbnailBandit-v0").save)
    page.set_viewport_size({"width": 1280, "height": 720})
    panels, curves = (page.locator(each).bounding_box() for each in (".panels", ".curves"))
    assert panels["y"] + panels["height"] <= curves["y"] + 1 < 720 - curves["height"]
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("output")).to_have_text("Step 2 of 10,000")
    for name in ("Pause", "Play"):
        page.keyboard.press("Space")
        expect(page.get_by_role("button")).to_have_text(name)
    layouts, zooms = page.evaluate("""() => {
        const places = () => [...document.querySelectorAll("td, input, .curves")]
            .map((each) => JSON.stringify(each.getBoundingClientRect())).join();
        const layouts = new Set(), zooms = [];
        for (let frame = 0; frame < steps.length; frame++) {
            slider.value = frame, show(), layouts.add(places());
            const panel = document.querySelectorAll(".panels section")[1];
            zooms.push([panel.querySelector("tfoot svg").innerHTML, !!panel.querySelector(".new")]);
        }
        return [layouts.size, zooms];
    }""")
    marks = [after[1] for before, after in itertools.pairwise(zooms) if before[0] != after[0]]
    assert (layouts, set(marks), zooms[-1][1]) == (1, {True}, False)


@pytest.mark.thorough
def test_a_film_names_the_visitor_and_marks_the_changes(visit):
    film = watch("ContextualThumbnailBandit-v0", [Random()], horizon=50)
    page = visit(film.save)
    on_a_phone = next(n for n, frame in enumerate(film.frames["Random"]) if frame.obs[1])
    page.get_by_role("slider").fill(str(on_a_phone))
    expect(page.locator(".situation")).to_contain_text("Visitor: browsing on a phone. Beliefs")

    film = watch("PiecewiseBandit-v0", [Random()])
    page = visit(film.save)
    assert [page.locator(f"{each} .change").count() for each in (".track", ".scores")] == [4, 4]
    page.get_by_role("slider").fill(str(film.steps.index(2_001)))
    expect(page.locator(".situation")).to_have_text("The rates changed after step 2,000.")


@pytest.mark.thorough
def test_thumbnails_and_titles_are_a_grid(visit):
    options = {"factors": {"thumbnail": NASTY, "title": 3}, "horizon": 60}
    film = watch("ThumbnailTitleBandit-v0", [UCB1()], env_kwargs=options)
    page, last = visit(film.save), film.frames["UCB1"][-1]
    page.get_by_role("slider").fill("59")
    expect(page.locator("thead th")).to_have_text(["title 1", "title 2", "title 3"])
    counts = [f"{clicks:g}/{pulls}" for clicks, pulls in zip(last.totals, last.pulls, strict=True)]
    expect(page.locator("tbody tr").last.locator(".counts")).to_have_text(counts[3:])
    expect(page.locator(".arm").nth(last.arm)).to_contain_class("chosen")
    expect(page.locator(".arm").nth(int(last.true_means.argmax()))).to_contain_class("best")
    assert set(counts) <= {text.get_text().split("\n")[-1] for text in film.plot().axes[0].texts}


@pytest.mark.thorough
def test_a_report_shows_values_and_switches_agents_off(visit, tmp_path):
    results = compare("ThumbnailBandit-v0", AGENTS, runs=20, seed=7, env_kwargs=OPTIONS)
    results.save(tmp_path / "saved.npz")
    page = visit(load(tmp_path / "saved.npz").to_html)
    expect(page.locator(".verdict")).to_contain_text(f'"{NASTY[1]}" has the lowest mean regret')
    expect(page.locator("tbody th").first).to_have_text(NASTY[1])
    for setting in ("seed: 7", "click_rates: [0.2, 0.7]", f"agent: {NASTY[1]} = UCB1"):
        expect(page.locator("footer")).to_contain_text(setting)

    expect(tooltip(page)).to_contain_text(NASTY[0][:15])
    step = int(tooltip(page).inner_text().split()[1])
    regret = results[NASTY[0]].regret[:, results.steps == step].mean()
    expect(tooltip(page)).to_contain_text(f"{regret:.2f}")

    page.get_by_role("checkbox").first.press("Space")
    expect(tooltip(page)).not_to_contain_text(NASTY[0][:15])
    seen = """[...Bokeh.documents[2].all_models]
        .filter((model) => model.name?.startsWith("series") && model.visible)
        .map((model) => model.name)"""
    assert set(page.evaluate(seen)) == {"series 1"}
    top = "Bokeh.documents[0].roots()[0].y_range.end"
    page.wait_for_function(f"() => {top} < {results[NASTY[0]].regret[:, -1].mean() / 2}")


@pytest.mark.thorough
def test_of_many_agents_the_best_are_drawn_and_the_values_are_sorted_and_fit(visit):
    agents = [EpsilonGreedy(epsilon=number / 40) for number in range(40, 0, -1)]
    results = compare("ThumbnailBandit-v0", agents, runs=8, env_kwargs=OPTIONS)
    page = visit(results.to_html)
    expect(tooltip(page).locator("div")).to_have_count(7)
    page.evaluate("boxes.forEach((box) => (box.checked = true))")
    values = [
        float(row.split()[-1]) for row in tooltip(page).locator("div:has(svg)").all_inner_texts()
    ]
    box, chart = tooltip(page).bounding_box(), page.locator(".chart").first.bounding_box()
    assert (len(values), values) == (10, sorted(values, reverse=True))
    assert chart["y"] <= box["y"] <= chart["y"] + chart["height"] - box["height"]
    lowest = results.summary().regret.idxmin()
    assert lowest in [text.get_text() for text in results.plot().axes[0].get_legend().get_texts()]


@pytest.mark.thorough
def test_pages_follow_dark_mode_and_print_every_column(visit):
    labels = [f"A headline that runs on and on, with the number {n}" for n in range(12)]
    options = {"click_rates": np.linspace(0.1, 0.2, 12), "labels": labels, "horizon": 100}
    page = visit(compare("ThumbnailBandit-v0", AGENTS, runs=3, env_kwargs=options).to_html)
    page.set_viewport_size({"width": 703, "height": 1_000})  # A4, within the margins
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 20, 20)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    last = page.locator("table").last.locator("td").last.bounding_box()
    assert last["x"] + last["width"] <= 703
    lines = """(cells) => cells.map((cell) => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    })"""
    assert set(page.locator("table").last.locator("td").evaluate_all(lines)) == {1}


@pytest.mark.thorough
def test_merged_results_have_true_notes(visit):
    def race(agent, **options):
        return compare("ThumbnailBandit-v0", [agent], env_kwargs=OPTIONS, **options)

    merged = (
        race(UCB1(), runs=5) | race(Random(), runs=5, seed=1) | race(EpsilonGreedy(0.9), runs=1)
    )
    text = visit(merged.to_html).locator("main").text_content()
    assert ("another seed" in text, "Python" in text, "nan" in text) == (True, False, False)


def test_advice(visit):
    advice = advise(TOTALS, min_share=0.1)
    page = visit(advice.to_html)
    expect(page.locator(".verdict")).to_have_text(advice.verdict)
    expect(page.locator("footer")).to_contain_text("min_share: 0.1")
    expect(tooltip(page)).to_contain_text("above it")


@pytest.mark.thorough
def test_on_a_phone_a_long_label_hides_no_figure(visit):
    labels = [f"Ten things that nobody told you about your first {x}" for x in ("house", "boats")]
    page = visit(advise(TOTALS.assign(variant=labels)).to_html)
    row = page.locator("tbody tr").first
    expect(row.locator("td").first).to_have_text(">99.9%")
    name, *cells = (each.bounding_box() for each in row.locator("th, td").all())
    assert all(c["y"] >= name["y"] + name["height"] and c["x"] + c["width"] <= 375 for c in cells)
    expect(tooltip(page).locator("span")).to_contain_text(["boats", "house"])


def test_each_of_several_tests_has_its_lift_rival_and_next_step(visit):
    clicks = {"up": [3_000, 6_000], "down": [6_000, 3_000], "open": [3_000, 3_100]}
    totals = TOTALS.assign(variant=["control", "new"], impressions=90_000)
    tests = advise(pd.concat(totals.assign(test=n, clicks=c) for n, c in clicks.items()), by="test")
    rows = tests.verdicts().loc[list(clicks)]
    assert rows.rival.tolist() == ["control", "new", "control"]
    assert rows.lift_over_rival.tolist() == pytest.approx([1, 1, 0.03], abs=0.02)
    lift, low, high = (rows[f"lift_over_rival{end}"] for end in ("", "_low", "_high"))
    assert ((low < lift) & (lift < high)).all()
    page = visit(tests.to_html)
    for test, row in rows.iterrows():
        shown = page.locator("tbody tr", has=page.get_by_text(test, exact=True))
        for text in (row.rival, row.next_step, signed(lift[test]), signed(low[test])):
            expect(shown).to_contain_text(text)


@pytest.mark.thorough
def test_many_tests_and_many_agents_stay_small(visit):
    tests = pd.concat([TOTALS.assign(test=number) for number in range(1_100)])
    expect(visit(advise(tests, by="test").to_html).locator("tbody tr")).to_have_count(1_000)
    agents = [UCB1(c=number / 100) for number in range(200)]
    page = visit(compare("ThumbnailBandit-v0", agents, runs=4, checkpoints=2_000).to_html)
    expect(tooltip(page)).to_be_visible()


@pytest.mark.exhaustive
def test_the_command_on_a_page_makes_the_same_page(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    run = partial(subprocess.run, check=True, cwd=tmp_path)
    (tmp_path / "data").mkdir()
    tests = [TOTALS.assign(test="data/home"), TOTALS.assign(test="home", clicks=[500, 300])]
    pd.concat(tests).to_csv(data := tmp_path / "data/my test.csv", index=False)
    TOTALS.to_csv(one_test := tmp_path / "data/it's.csv", index=False)
    for line in (
        ["advise", data, "--where", "test=data/home", "--report"],
        ["compare", "--runs", "1", "--agent", "ucb1", f"--data={one_test}", "--report"],
        ["watch", "--agent", "ucb1", "--set", f"data={one_test}", "--save"],
    ):
        page = visit(lambda path, line=line: run(["bandit-envs", *line, path]))
        first = page.locator("main").inner_text()
        assert tmp_path.name not in page.content()
        (tmp_path / "page.html").unlink()
        run(page.locator("pre").inner_text(), shell=True)
        page.reload()
        assert page.locator("main").inner_text() == first


@pytest.mark.thorough
def test_a_page_says_all_that_the_terminal_says(visit, command, tmp_path):
    (data := tmp_path / "ads.csv").write_text("a,b\n" + "1,0\n0,1\n0,1\n" * 50 + ",\n1,0\n")
    line = "compare", "AdsCTR-v0", "--data", data, "--agent", "ucb1", "--agent", "thompson"
    done = command(*line, "--save", tmp_path / "runs.npz")
    page = visit(load(tmp_path / "runs.npz").to_html)
    page.set_viewport_size({"width": 1280, "height": 720})
    said = done.stdout + done.stderr.splitlines()[0]
    assert "file-order clicks" in said
    assert set(said.replace("─", "").split()) <= set(page.locator("main").inner_text().split())


def test_narrow_posteriors_that_lie_far_apart_are_all_drawn(visit):
    totals = TOTALS.assign(impressions=10**7, clicks=[10**5, 9 * 10**6])
    page = visit(advise(totals).to_html)
    page.wait_for_selector("body[data-ready]")
    data = "Bokeh.documents[0].get_model_by_name('values').data"
    assert min(page.evaluate(f"Math.max(...{data}.y{n})") for n in (0, 1)) > 0.95


def test_a_page_does_not_name_the_home_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "date=2026").mkdir()
    monkeypatch.setattr(Path, "home", lambda: folder)
    typed = [f"{folder}/a b", f"--agent={folder}/b.py:B:w={folder}/c", "p=/us/d.htm", f"{folder}x"]
    monkeypatch.setattr("sys.argv", ["", *typed])
    assert command_line() == (
        f"bandit-envs ~/'a b' --agent ~/b.py:B:w=\"$HOME\"/c p=/us/d.htm {folder}x"
    )

    class Mine:
        def __init__(self, weights): ...
        def update(self, obs, arm, reward): ...
        def act(self, obs):
            return 0

    env = gym.make("ThumbnailBandit-v0", click_rates=[0.125, 0.5], horizon=5)
    compare(env, [partial(Mine, weights=f"{folder}/w.npy")], runs=2).to_html(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert ("date=2026" in page, "w.npy" in page, "[0.125, 0.5]" in page) == (False, True, True)
