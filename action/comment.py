"""Keeps one comment on a pull request up to date with the Markdown file that is its argument.

It never fails the job: the gate does that, and the job's summary has the same text.
"""

import hashlib
import json
import os
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

PAGE_SIZE = 100
SECONDS_TO_WAIT = 30


def call(method: str, path: str, body: str | None = None) -> Any:
    data = None if body is None else json.dumps({"body": body}).encode()
    request = urllib.request.Request(os.environ["GITHUB_API_URL"] + path, data, method=method)
    request.add_header("Accept", "application/vnd.github+json")
    request.add_header("Content-Type", "application/json")
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['INPUT_TOKEN']}")
    with urllib.request.urlopen(request, timeout=SECONDS_TO_WAIT) as response:
        return json.load(response)


def comments(thread: str) -> Iterator[dict[str, Any]]:
    for number in count(1):
        page = call("GET", f"{thread}?per_page={PAGE_SIZE}&page={number}")
        yield from page
        if len(page) < PAGE_SIZE:
            return


def own_login() -> str | None:
    """None for the token of a workflow or an app, which is no user."""
    try:
        return str(call("GET", "/user")["login"])
    except urllib.error.HTTPError:
        return None


def post(number: int, text: str) -> None:
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    thread, login = f"{issues}/{number}/comments", own_login()
    key = hashlib.sha256(os.environ.get("INPUT_KEY", "").encode()).hexdigest()[:12]
    mark = f"<!-- mutascope {key} -->\n"

    def is_ours(comment: dict[str, Any]) -> bool:
        # Anyone can write the mark, and so be given a comment that they can edit.
        author = comment["user"] or {}
        is_by_us = author.get("login") == login if login else author.get("type") == "Bot"
        return is_by_us and comment["body"].replace("\r\n", "\n").startswith(mark)

    earlier = next(filter(is_ours, comments(thread)), None)
    if earlier is None:
        call("POST", thread, mark + text)
    elif earlier["body"] != mark + text:
        call("PATCH", f"{issues}/comments/{earlier['id']}", mark + text)


def main(report: Path) -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if "pull_request" not in event or not report.exists():
        return
    try:
        post(event["pull_request"]["number"], report.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        is_refused = isinstance(error, urllib.error.HTTPError) and error.code in (401, 403, 404)
        cause = (
            "the token cannot write to this pull request. One from a fork never can; for others, "
            "give the job `pull-requests: write`"
            if is_refused
            else f"GitHub gave no proper answer ({getattr(error, 'code', type(error).__name__)})"
        )
        print(f"::notice title=mutascope::The report is in the job's summary, and not in a comment: {cause}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
