"""Checks the reports in the current folder with the parsers and the schemas of their formats."""

import json
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import jsonschema
from markdown_it import MarkdownIt


def read(path):
    return json.loads(Path(path).read_bytes())


def offset(text, line, column):
    lines = text.splitlines(keepends=True)
    before = lines[line - 1].encode("utf-16-le")[: 2 * (column - 1)].decode("utf-16-le")
    return len("".join(lines[: line - 1]) + before)


mutants = {it["id"]: it for it in read("report.json")["mutants"]}
missed = {id for id, it in mutants.items() if it["verdict"] in ("survived", "not-covered")}
assert missed

stryker, sarif = read("report.stryker"), read("report.sarif")
jsonschema.validate(stryker, read(Path(__file__).with_name("mutation-testing-report-schema.json")))
jsonschema.validate(sarif, read(Path(__file__).with_name("sarif-schema-2.1.0.json")))

for name, file in stryker["files"].items():
    for mutant in file["mutants"]:
        edited = Path(name).read_bytes()
        for edit in sorted(mutants[mutant["id"]]["edits"], key=lambda it: -it["start"]):
            edited = edited[: edit["start"]] + edit["text"].encode() + edited[edit["end"] :]
        start, end = (offset(file["source"], **mutant["location"][it]) for it in ("start", "end"))
        assert file["source"][:start] + mutant["replacement"] + file["source"][end:] == edited.decode()

results = [it for it in sarif["runs"][0]["results"] if it["ruleId"] != "pseudo-tested"]
assert {it["partialFingerprints"]["mutascopeId/v1"] for it in results} == missed
assert all(
    Path(unquote(it["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])).exists()
    for it in results
)

rules = sarif["runs"][0]["tool"]["driver"]["rules"]
assert all(rule[key]["text"] for rule in rules for key in ("shortDescription", "fullDescription", "help"))

junit = ElementTree.parse("report.junit")
gate, *files = junit.findall("testsuite")
assert gate.find("testcase[@name='gate']/failure") is not None
for tag, wanted in (("testcase", mutants), ("testcase/failure", missed)):
    assert sum(len(it.findall(tag)) for it in files) == len(wanted)

page = MarkdownIt().render(Path("report.markdown").read_text())
assert "&lt;/script&gt;" in page and not any(tag in page for tag in ("<script", "<b>", "<a ", "<!--"))
