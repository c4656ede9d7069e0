"""Drives a small and a large HTML report in headless Chromium, with the keyboard alone."""

import os
import shutil
import sys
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


with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
    for report in sys.argv[1:]:
        browser.get(Path(report).resolve().as_uri())
        assert browser.title.endswith("mutascope") and len(found("script")) == 2
        assert len(found(".map a")) == 3
        press("2", until="nav a[href='#mutants'][aria-current]")
        assert 5 < len(found("tbody tr")) <= 200
        press(["/", "page.py", Keys.ENTER], until="td a:focus")
        assert all(place.startswith("page.py:") for place in found("td a"))
        press([Keys.ENTER], until="details[open] .new")
        assert "</script><script>document.title=1" in "".join(found(".line"))
        press(["j", Keys.ENTER], until="details[open] ~ details[open]")
        assert len(found("details")) < 1000
        press(["/", *[Keys.BACKSPACE] * 7, Keys.ESCAPE, "3"], until="td .pseudo-tested, td .tested")
        press("4", until="td .weak")
        press([Keys.ESCAPE], until=".map")
        assert browser.title.endswith("mutascope") and not browser.get_log("browser")
