"""Posts the Action's comment to a stand-in for GitHub's API, which it starts on loopback."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

THREAD = "/repos/ann/shop/issues/7/comments"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
ANN = {"login": "ann", "type": "User"}
AUTHORS = {"Bearer workflow": BOT, "Bearer fork": BOT, "Bearer personal": ANN}
comments = []
writes = []


class GitHub(BaseHTTPRequestHandler):
    def answer(self):
        url, token = urlsplit(self.path), self.headers["Authorization"]
        if token not in AUTHORS:
            return 502, {}
        if url.path == "/user":
            return (200, ANN) if AUTHORS[token] is ANN else (403, {})
        if self.command == "GET" and url.path == THREAD:
            size, page = (int(parse_qs(url.query)[it][0]) for it in ("per_page", "page"))
            return 200, comments[size * (page - 1) : size * page]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if token == "Bearer fork":
            return 403, {"message": "Resource not accessible by integration"}
        writes.append(self.command)
        if self.command == "POST" and url.path == THREAD:
            comments.append({"id": len(comments), "user": AUTHORS[token], "body": body})
            return 201, comments[-1]
        comments[int(url.path.removeprefix("/repos/ann/shop/issues/comments/"))]["body"] = body
        return 200, {}

    def do_GET(self):
        status, value = self.answer()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


def post(text, token="workflow", key="tests", event=None):
    """Gives what the step printed, and how it wrote."""
    writes.clear()
    (folder / "report.md").write_text(text, encoding="utf-8")
    (folder / "event.json").write_text(json.dumps(event or {"pull_request": {"number": 7}}))
    variables = {
        "GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}",
        "GITHUB_REPOSITORY": "ann/shop",
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "INPUT_TOKEN": token,
        "INPUT_KEY": key,
        "no_proxy": "*",
    }
    step = [sys.executable, Path(__file__).parents[2] / "action/comment.py", folder / "report.md"]
    return subprocess.check_output(step, env=os.environ | variables, text=True), list(writes)


with HTTPServer(("127.0.0.1", 0), GitHub) as server, tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    report = Path(sys.argv[1]).read_text(encoding="utf-8")
    assert post(report) == ("", ["POST"]) and comments[0]["body"].endswith(report)

    # It is found again behind a page of others, of which one has its mark.
    ours = comments.pop()
    comments.extend({"id": it, "user": None, "body": "Nice."} for it in range(120))
    comments[3] |= {"user": {"login": "eve", "type": "User"}, "body": ours["body"]}
    comments.append(ours | {"id": 120})
    assert post("All is well.") == ("", ["PATCH"]) and comments[120]["body"].endswith("\nAll is well.")
    assert comments[3]["body"].endswith(report)
    assert post("All is well.") == ("", [])

    assert post(report, key="another job") == ("", ["POST"])
    assert [post(it, token="personal")[1] for it in "ab"] == [["POST"], ["PATCH"]]
    assert post(report, event={"ref": "refs/heads/main"}) == ("", [])
    for token, cause in (("fork", "cannot write"), ("unknown", "(502)")):
        said, written = post(report, token=token)
        assert said.startswith("::notice") and "job's summary" in said and cause in said and not written
    server.shutdown()
