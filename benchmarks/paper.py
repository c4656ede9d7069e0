"""Repeats the experiment of Vinaik's "What a Mutation Regime Can Know About a Function" (2026)."""

from collections import Counter, defaultdict
from typing import Any

from bench import command_line
from corpus import checkout

PROJECTS = ["boltons", "inflect", "toolz", "humanize"]
#: The paper ran doctests. The other two projects' pytest settings ask for them already.
DOCTESTS = {"boltons": ["--doctest-modules", "boltons", "tests"], "toolz": ["--doctest-modules"]}
COLUMNS = [
    "public",
    "eligible",
    "mutants",
    "with a constant",
    "pseudo-tested by checks",
    "by any failure",
    "with swaps",
    "agree",
]


def is_public(function: Any) -> bool:
    return not any(part.startswith("_") for part in function["name"].split("."))


def tally(run: Any, counts: Counter[str]) -> None:
    mutants = defaultdict(list)
    for mutant in run["mutants"]:
        mutants[mutant["function_id"]].append(mutant)
    names = {(it["file"], it["name"]) for it in run["functions"]}
    for function in filter(is_public, run["functions"]):
        if (function["file"], function["name"].rpartition(".")[0]) in names:
            continue
        outputs, own = function.get("outputs"), mutants[function["id"]]
        counts["public"] += 1
        if not (outputs and outputs["stable"] and not outputs["always_none"]):
            continue
        counts.update({"eligible": 1, "mutants": len(own)})
        for constant in (it for it in own if it["operator"] == "output-constant"):
            swaps = [
                it for it in own if it is not constant and it["output"]["to"] == constant["output"]["to"]
            ]
            agrees = any(it["verdict"] == "killed" for it in swaps) == (constant["verdict"] == "killed")
            by_checks, by_any = (outputs[key] == "pseudo-tested" for key in ("class_by_checks", "class"))
            counts.update(
                dict(
                    zip(COLUMNS[3:], [1, by_checks, by_any, bool(swaps), bool(swaps) and agrees], strict=True)
                )
            )
            marks = ["pseudo-tested"] * by_any or ["pseudo-tested by checks"] * by_checks
            if marks := marks + [f"{len(swaps)} swaps of {outputs['seen_count']} values disagree"] * (
                bool(swaps) and not agrees
            ):
                print(f"  {function['file']} {function['name']}: {', '.join(marks)}", flush=True)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=PROJECTS)
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--audit", type=int, default=25, help="how many verdicts to audit in each project")
    options = parser.parse_args()
    rows: dict[str, Counter[str]] = {name: Counter() for name in options.projects}
    for name, row in rows.items():
        with checkout(name, options.tool) as project:
            project.pytest_args = project.pytest_args + DOCTESTS.get(name, [])
            tally(project.mutascope("run", "--operators", "output", "--jobs", options.jobs)[0], row)
            audit, _ = project.mutascope("audit", "--sample", str(options.audit), "--jobs", options.jobs)
            print(f"{name}: {dict(row)}; {audit['wrong']} wrong of {audit['checked']} audited", flush=True)
    print(f"| project | {' | '.join(COLUMNS)} |\n" + "| --- " * (1 + len(COLUMNS)) + "|")
    for name, row in (rows | {"all": sum(rows.values(), Counter())}).items():
        print(f"| {name} | {' | '.join(str(int(row[it])) for it in COLUMNS)} |")
