"""Drives the HTML reports in the current folder in headless Chromium, as a maintainer would."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

options = webdriver.ChromeOptions()
for flag in (
    "headless",
    "disable-gpu",
    "disable-background-networking",
    "disable-component-update",
    "no-first-run",
):
    options.add_argument(f"--{flag}")
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")
options.set_capability("goog:loggingPrefs", {"browser": "ALL"})


def press(keys, until):
    ActionChains(browser).send_keys(*keys).perform()
    WebDriverWait(browser, 60).until(lambda _: found(until))


def found(selector):
    return browser.execute_script(
        "return Array.from(document.querySelectorAll(arguments[0]), (it) => it.textContent)", selector
    )


def visit(page, address=""):
    browser.get("about:blank")
    browser.get(Path(page).resolve().as_uri() + address)


def back(until):
    browser.back()
    WebDriverWait(browser, 60).until(lambda _: found(until))


def text(selector):
    return " ".join(found(selector))


def from_a_search_to_a_command_and_back(page):
    visit(page)
    assert len(found("script")) == 2 and len(found(".map a")) == 3 and not text("#hidden")
    press("2", until="nav a[href$='mutants'][aria-current]")
    assert 3 < len(found("tbody tr")) <= 100 and "`" not in text("tbody")
    press(["/", "page.py assertion sees", Keys.ENTER], until="td a:focus")
    assert all(place.startswith("page.py:") for place in found("td a"))
    assert "q=page.py" in browser.current_url and text("#hidden").startswith("Filters hide")
    assert text("main p").startswith(text("#verdicts .survived + span") + " mutant")
    chosen = text("td a:focus")
    press([Keys.ENTER], until="details[open] .new")
    assert "</script><script>document.title=1" in text(".line") and len(found("details")) < 1000
    assert "test_page.py::test_tag" in text("details[open] .tests")
    assert [it.split()[1] for it in found("details[open] .command code")] == ["generate", "recheck", "accept"]
    back(until="td a:focus")
    assert text("td a:focus") == chosen
    browser.refresh()
    assert browser.find_element("id", "search").get_property("value").startswith("page.py")
    browser.find_element("css selector", "#hidden a").click()
    press("3", until="td .pseudo-tested, td .tested")
    assert not text("#hidden") and browser.title.endswith("mutascope")


def tables_sort_and_mark_idle_tests():
    visit("small.html", "#view=tests")
    assert found("td .kills-nothing")
    for _ in range(2):
        browser.find_element("css selector", "[data-place='sort Kills']").click()
    kills = list(map(int, found("td[data-title=Kills]")))
    assert kills[0] > 0 and kills == sorted(kills, reverse=True) and found("th button:focus") == ["Kills"]


def an_unfinished_run_claims_nothing():
    visit("interrupted.html")
    assert "0.0%" not in text("body > :not(script)") and "pseudo" not in text("#score")
    assert "interrupted" in text("#part") and set(found("td[data-title=Score]")) == {"not judged"}
    press("4", until="td .passed")
    assert "--matrix" not in text("main")
    visit("interrupted.html", "#view=mutants&verdicts=unjudged")
    press(["j", Keys.ENTER], until="details[open] div")
    assert "A macro" in text("details[open]") and not found(".old")


def a_damaged_address_leads_back():
    for address in ("#file/%E0%A4/", "#view=file&file=gone.py", "#view=file&file=page.py&at=zz"):
        visit("small.html", address)
        press(["j", Keys.ENTER], until=".map")


def every_view_fits_and_is_accessible():
    axe = Path("node_modules/axe-core/axe.min.js").read_text()
    is_clipped = """return Array.from(document.querySelectorAll("html, td, td div, .line, details"))
        .filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.outerHTML.slice(0, 200))"""
    for width, scheme in ((1280, "light"), (1280, "dark"), (390, "light"), (390, "dark")):
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        visit("small.html")
        browser.execute_script(axe)
        for view in ("files", "mutants", "functions", "tests&q=page", "file&file=page.py"):
            browser.execute_script("history.replaceState(null, '', arguments[0]); arrive()", f"#view={view}")
            browser.execute_script(
                "for (const it of document.querySelectorAll('details')) it.open = true, it.fill()"
            )
            violations = browser.execute_script("return axe.run().then((it) => it.violations)")
            assert not violations, (view, scheme, [(it["id"], it["nodes"][0]["html"]) for it in violations])
            assert not (clipped := browser.execute_script(is_clipped)), (view, width, clipped)


with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
    from_a_search_to_a_command_and_back("small.html")
    from_a_search_to_a_command_and_back("large.html")
    tables_sort_and_mark_idle_tests()
    an_unfinished_run_claims_nothing()
    a_damaged_address_leads_back()
    every_view_fits_and_is_accessible()
    assert not browser.get_log("browser")
