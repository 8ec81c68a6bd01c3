"""The calculator's page, opened from disk in Chromium. `make web` builds it."""

import json
import shutil
from random import Random
from urllib.parse import urlencode

import numpy as np
import pytest
from calculator_support import MODES, random_call
from playwright.sync_api import expect, sync_playwright
from support import ROOT

import ndpad

PAGE = ROOT / "build/web/ndpad-calculator.html"


@pytest.fixture(scope="module")
def context():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
        browser.close()


@pytest.fixture
def page(context):
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda to: to.url.startswith(PAGE.as_uri()) or faults.append(to.url))
    page.goto(PAGE.as_uri())
    expect(result(page)).to_have_text("(1, 3, 8, 12)")
    yield page
    page.close()
    assert faults == []


def result(page):
    return page.locator("#verdict .outcome")


def fill(page, **fields):
    for name, value in fields.items():
        field = page.locator(f"[name={name}]")
        field.select_option(value) if name in ("framework", "goal", "align") else field.fill(value)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def test_is_small():
    assert PAGE.stat().st_size < 500_000


def test_updates_as_you_type(page):
    fill(page, shape="torch.Size([1, 3, 8, 8])", pad="{\N{MINUS SIGN}8 0 1 1}", mode="'CONSTANT'")
    expect(result(page)).to_have_text("(1, 3, 10, 0)")
    expect(page.locator("#details tr").last).to_contain_text("-8 (left, pad[0])")
    expect(page.locator("#versions > div")).to_contain_text(["RuntimeError", "10, 0", "10, 0"])
    fill(page, shape="1x9007199254740993", pad="1,1")
    expect(result(page)).to_have_text("(1, 9007199254740995)")
    fill(page, pad="1, one")
    expect(page.locator("#verdict")).to_contain_text("'one'")
    expect(page.locator("#picture")).to_be_hidden()


def test_the_fields_follow_a_pasted_call(page):
    fill(page, version="2.8", shape="B, H, W")
    fill(page, pad=">>> y = tf.pad(x,  # <b>batch</b>\n... [[0, 0], [2, 2], [1, 1]], 'SYMMETRIC')")
    for _ in "typed", "from its link":
        expect(result(page)).to_have_text("(B, H + 4, W + 2)")
        expect(page.locator("#verdict .when")).to_have_text("It works if H > 1 and W > 0")
        expect(page.locator("#picture")).to_be_hidden()
        for name, value in {"framework": "tensorflow", "mode": "symmetric", "version": ""}.items():
            expect(page.locator(f"[name={name}]")).to_have_value(value)
        page.reload()
    page.get_by_role("button", name="reflect", exact=True).click()
    expect(page.locator("#verdict")).to_contain_text("'reflect' was given too")
    fill(page, pad="F.pad(f('<img src=x>'), (1, 1))")
    expect(page.locator("#details li")).to_contain_text("<img src=x>")
    assert page.locator("img").count() == 0


def test_agrees_with_the_library(page):
    random = Random(7)
    calls = [(name, *random_call(random, name)) for name in MODES for _ in range(40)]
    forms = [
        {"framework": name, "shape": str(shape), "pad": str(pad), "mode": mode, "version": ""}
        for name, shape, pad, mode in calls
    ]
    script = """async (forms) => {
      const rules = await loadRules();
      return forms.map((form) => rules.calculate(form, false))
        .map((a) => [a.verdict.summary, ...a.translations.map((t) => t.code)].join("|"));
    }"""
    for (name, *call), shown in zip(calls, page.evaluate(script, forms), strict=True):
        answer = ndpad.explain(*call, framework=name)
        summary, *codes = shown.split("|")
        assert summary.startswith(answer.error or str(answer.shape))
        assert codes == [other.code or "" for other in answer.translations.values()]


@pytest.mark.parametrize(
    ("pad", "mode"),
    [((-2, 3, 1, 2), "reflect"), ((-2, 3, 1, -1), "circular"), ((1, 9), "replicate")],
)
def test_picture_shows_the_values(page, pad, mode):
    fill(page, shape="1,4,5", pad=str(pad), mode=mode)
    x = np.arange(1, 21).reshape(1, 4, 5)
    padded = eval(ndpad.explain(x.shape, pad, mode).translations["numpy"].code, {"np": np, "x": x})
    expect(page.locator("#output-grid .value")).to_have_text([str(n) for n in padded.ravel()])


def test_pointing_at_a_large_picture(page):
    fill(page, shape="1, 1000, 9007199254740993", pad="100, 100, 2, 2")
    cells = page.locator("#output-grid .cell")
    assert cells.count() < 500
    cells.last.hover()
    pointed = page.locator("#pointed")
    expect(pointed).to_have_text("output[1003, 9007199254741192] = input[997, 9007199254740892]")
    page.locator("#output-grid").press("ArrowUp")
    expect(pointed).to_have_text("output[1002, 9007199254741192] = input[998, 9007199254740892]")
    fill(page, mode="constant")
    expect(pointed).to_contain_text("copies no cell")


def test_solver_and_copying_by_keyboard(page):
    fill(page, shape="1,3,224,224", goal="same", sizes="7,7", stride="2")
    page.locator("[name=dilation]").press("Tab")
    page.keyboard.press("Enter")
    expect(result(page)).to_have_text("(1, 3, 229, 229)")
    button = page.get_by_role("button", name="Copy: NumPy")
    button.press("Enter")
    expect(button).to_have_text("Copied")
    assert clipboard(page) == 'np.pad(x, ((0, 0), (0, 0), (2, 3), (2, 3)), mode="reflect")'


def test_link_restores_the_state(page):
    fields = {"framework": "numpy", "shape": "4 x 5", "pad": "[[1, +2], [0, 3]]", "goal": "target"}
    fill(page, **fields)
    page.locator("#copy-link").click()
    expect(page.locator("#copy-link")).to_have_text("Copied")
    link = clipboard(page)
    assert link == page.url
    page.goto("about:blank")
    page.goto(link)
    expect(result(page)).to_have_text("(7, 8)")
    assert {name: page.locator(f"[name={name}]").input_value() for name in fields} == fields


def test_links_of_format_1(page):
    links = json.loads((ROOT / "tests/python/stored/v1/links.json").read_text())
    assert len(links) == 4
    for stored in links:
        page.goto("about:blank")
        page.goto(PAGE.as_uri() + stored["link"])
        expect(result(page)).to_have_text(stored["outcome"])
        expect(page.locator("#solution b")).to_have_text(stored["pad"])
        for name, value in stored["fields"].items():
            expect(page.locator(f"[name={name}]")).to_have_value(value)


def test_text_from_a_link_stays_text(page):
    for name in "shape", "pad", "mode", "version", "sizes":
        page.goto(f"{PAGE.as_uri()}#{urlencode({name: f'<img/id/{name}>', 'framework': '<b>'})}")
        expect(
            page.locator("#solution, #verdict").get_by_text(f"<img/id/{name}>").first
        ).to_be_visible()
        assert page.locator("img").count() == 0


def test_examples_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    for example in page.locator("#examples a").all():
        before = result(page).text_content()
        example.click()
        expect(result(page)).not_to_have_text(before)
        expect(result(page)).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
