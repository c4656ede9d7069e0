"""Drives the HTML reports in the current folder in headless Chromium, as a maintainer would."""

import os
import shlex
import shutil
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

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
    press(["/", "page.py not known", Keys.ENTER], until="td a:focus")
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


def wait(condition):
    WebDriverWait(browser, 60).until(lambda _: condition())


def click(selector):
    browser.execute_script("document.querySelector(arguments[0]).click()", selector)


def asked():
    return dict(parse_qsl(urlsplit(browser.current_url).fragment))


def searched():
    return browser.find_element("id", "search").get_property("value")


def scores():
    return dict(zip(found("td[data-title=File]"), found("td[data-title=Score]"), strict=True))


def each_change_of_filter_is_one_step():
    visit("small.html")
    whole = scores()
    press(["/", "is_adult"], until="td[data-title=Matching]")
    wait(lambda: asked() == {"q": "is_adult"})
    assert scores() == {"prices.py": whole["prices.py"]}
    click("#verdicts [value=survived]")
    assert not scores() and "survived" not in asked()["verdicts"]
    back(until="td")
    assert asked() == {"q": "is_adult"} and found("#verdicts :checked + .survived")
    browser.back()
    wait(lambda: scores() == whole)
    assert not searched() and not asked()
    browser.forward()
    wait(lambda: searched() == "is_adult")
    assert list(scores()) == ["prices.py"]
    visit("small.html", "#verdicts=killed")
    assert "prices.py" in scores() and "a <b> & c.py" not in scores()


def an_address_names_the_open_card():
    visit("small.html", "#view=file&file=prices.py")
    click(".card.survived > summary")
    opened = browser.find_element("css selector", ".card[open]").get_attribute("id")
    assert asked()["at"] == opened
    for address in ("#" + urlsplit(browser.current_url).fragment, f"#at={opened[:8]}"):
        visit("small.html", address)
        assert browser.find_element("css selector", ".card[open]").get_attribute("id") == opened
    accept = browser.find_elements("css selector", ".card[open] .command")[-1]
    assert not accept.find_element("tag name", "button").is_enabled()
    accept.find_element("tag name", "input").send_keys("it's $(only) 1 cache")
    assert shlex.split(accept.find_element("tag name", "code").text)[-2:] == [
        "--reason",
        "it's $(only) 1 cache",
    ]
    assert accept.find_element("tag name", "button").is_enabled()
    click(".card[open] > summary")
    assert "at" not in asked()


def the_place_in_a_long_file_is_kept():
    def height():
        return browser.execute_script(
            "return document.querySelector('[data-line=\"650\"]').getBoundingClientRect().top"
        )

    def settle():
        browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    visit("small.html", "#view=file&file=prices.py")
    click(".card.survived > summary")
    for _ in range(2):
        browser.execute_script(
            "document.querySelector('[data-line=\"650\"]').scrollIntoView({block: 'center'})"
        )
        settle()
    before = height()

    def is_as_it_was():
        settle()
        return abs(height() - before) < 3 and len(found(".card[open]")) == 1

    browser.refresh()
    assert is_as_it_was(), "reload"
    click("#verdicts [value=killed]")
    assert found(".card.killed") and is_as_it_was(), "tick"
    click("nav a")
    back(until=".line")
    assert is_as_it_was(), "back"


def the_rest_of_a_list_opens_and_terms_are_explained():
    visit("small.html", "#view=mutants")
    count = int(found(".rest > summary")[0].split()[1])
    click(".rest > summary")
    wait(lambda: len(found(".rest[open] li a")) == count)
    visit("small.html", "#view=mutants&q=page.py+boundary")
    click("td a")
    click(".card[open] .rest > summary")
    wait(lambda: len(set(found(".card[open] .tests li"))) == 8)
    press("5", until="dl")
    explained = set(found("dt"))
    for view in ("mutants&verdicts=killed,survived,not-covered", "functions", "tests&q=page"):
        visit("small.html", f"#view={view}")
        assert set(found(".tag")) <= explained | {"passed"}


def a_matrix_of_one_file_condemns_no_test():
    visit("partial.html", "#view=tests&q=test_prices")
    assert set(found("td .tag")) == {"unrelated"} and "delete none" in text("main p")
    assert "not met" in text("#gate")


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
        assert all(it.text for it in browser.find_elements("css selector", ".map a")) or width > 390
        browser.execute_script(axe)
        for view in ("files", "mutants", "functions", "tests&q=page", "terms", "file&file=page.py"):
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
    each_change_of_filter_is_one_step()
    an_address_names_the_open_card()
    the_place_in_a_long_file_is_kept()
    the_rest_of_a_list_opens_and_terms_are_explained()
    a_matrix_of_one_file_condemns_no_test()
    tables_sort_and_mark_idle_tests()
    an_unfinished_run_claims_nothing()
    a_damaged_address_leads_back()
    every_view_fits_and_is_accessible()
    assert not browser.get_log("browser")
