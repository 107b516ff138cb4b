"""The HTML pages, in a real browser."""

import shutil
from functools import partial

import gymnasium as gym
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from bandit_agents import UCB1, Random
from bandit_envs.cli.output import command_line
from bandit_envs.experiments import advise, compare, load, watch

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
    page, trouble = browser.new_page(viewport={"width": 375, "height": 700}), []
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
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert (trouble, page.locator("img").count()) == ([], 0)
    page.close()


def tooltip(page):
    page.wait_for_selector("body[data-ready]")
    page.mouse.move(0, 0)
    page.locator(".chart").first.hover()
    return page.locator(".bk-tooltip-content").first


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


def test_a_report_shows_values_and_switches_agents_off(visit, tmp_path):
    results = compare("ThumbnailBandit-v0", AGENTS, runs=20, seed=7, env_kwargs=OPTIONS)
    results.save(tmp_path / "saved.npz")
    page = visit(load(tmp_path / "saved.npz").to_html)
    expect(page.locator(".verdict")).to_contain_text(f'"{NASTY[1]}" has the lowest mean regret')
    expect(page.locator("tbody th").first).to_have_text(NASTY[1])
    for setting in ("seed: 7", "click_rates: [0.2, 0.7]", f"agent: {NASTY[1]} = UCB1"):
        expect(page.locator("footer")).to_contain_text(setting)

    expect(tooltip(page)).to_contain_text(NASTY[0])
    step = int(tooltip(page).inner_text().split()[1])
    regret = results[NASTY[0]].regret[:, results.steps == step].mean()
    expect(tooltip(page)).to_contain_text(f"{regret:.2f}")

    page.get_by_role("checkbox").first.press("Space")
    expect(tooltip(page)).not_to_contain_text(NASTY[0])
    seen = """[...Bokeh.documents[2].all_models]
        .filter((model) => model.name?.startsWith("series") && model.visible)
        .map((model) => model.name)"""
    assert set(page.evaluate(seen)) == {"series 1"}


def test_advice(visit):
    advice = advise(TOTALS, min_share=0.1)
    page = visit(advice.to_html)
    expect(page.locator(".verdict")).to_have_text(advice.verdict)
    expect(page.locator("footer")).to_contain_text("min_share: 0.1")
    expect(tooltip(page)).to_contain_text("above it")


@pytest.mark.thorough
def test_many_tests_and_many_agents_stay_small(visit):
    tests = pd.concat([TOTALS.assign(test=number) for number in range(1_100)])
    expect(visit(advise(tests, by="test").to_html).locator("tbody tr")).to_have_count(1_000)
    agents = [UCB1(c=number / 100) for number in range(200)]
    page = visit(compare("ThumbnailBandit-v0", agents, runs=4, checkpoints=2_000).to_html)
    expect(tooltip(page)).to_be_visible()


@pytest.mark.thorough
def test_the_commands_pages_say_how_they_were_made(visit, command, tmp_path):
    TOTALS.to_csv(data := tmp_path / "my test.csv", index=False)
    lines = {
        "advise 'my test.csv' --report": ["advise", data, "--report"],
        "compare --runs 1 --agent ucb1 --report": [
            "compare",
            "--runs",
            1,
            "--agent",
            "ucb1",
            "--report",
        ],
        "watch --data 'my test.csv' --save": ["watch", "--data", data, "--save"],
    }
    for shown, line in lines.items():
        page = visit(lambda path, line=line: command(*line, path).check_returncode())
        expect(page.locator("pre")).to_have_text(f"bandit-envs {shown} page.html")
        assert tmp_path.name not in page.content()


def test_narrow_posteriors_that_lie_far_apart_are_all_drawn(visit):
    totals = TOTALS.assign(impressions=10**7, clicks=[10**5, 9 * 10**6])
    page = visit(advise(totals).to_html)
    page.wait_for_selector("body[data-ready]")
    data = "Bokeh.documents[0].get_model_by_name('pointer').data_source.data"
    assert min(page.evaluate(f"Math.max(...{data}.y{n})") for n in (0, 1)) > 0.95


def test_a_page_names_no_folder_and_changes_no_other_text(tmp_path, monkeypatch):
    (folder := tmp_path / "date=2026").mkdir()
    typed = [
        "--data",
        f"{folder}/a",
        f"--agent={folder}/b.py:B:w={folder}/c",
        "--where",
        "p=/us/d.htm",
    ]
    monkeypatch.setattr("sys.argv", ["", *typed])
    assert command_line() == "bandit-envs --data a --agent=b.py:B:w=c --where p=/us/d.htm"

    class Mine:
        def __init__(self, weights): ...
        def update(self, obs, arm, reward): ...
        def act(self, obs):
            return 0

    env = gym.make("ThumbnailBandit-v0", click_rates=[0.125, 0.5], horizon=5)
    compare(env, [partial(Mine, weights=f"{folder}/w.npy")], runs=2).to_html(tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert ("date=2026" in page, "w.npy" in page, "[0.125, 0.5]" in page) == (False, True, True)
