"""Measures how many survivors of real projects `generate` kills, and checks its claims with the next run."""

from bench import command_line, environment, measure_success
from corpus import checkout

FOLDERS = {
    "inflection": "tests",
    "isodate": "tests",
    "semver": "tests",
    "humanize": "tests",
    "toolz": "toolz/tests",
    "ujson": "tests",
}

if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("--projects", nargs="+", choices=FOLDERS, default=list(FOLDERS))
    parser.add_argument("--jobs", default="2")
    parser.add_argument("--budget", default="10")
    options = parser.parse_args()
    print("| project | survivors | killed | CPU s | claims that the next run denies |\n" + "| --- " * 5 + "|")
    for name in options.projects:
        with checkout(name, options.tool, "z3-solver") as project:
            run, _ = project.mutascope("run", "--jobs", options.jobs)
            ids = [
                it["id"]
                for it in run["mutants"]
                if it["verdict"] == "survived" and "clean-up" not in it.get("tags", ())
            ]
            generated, cost = project.mutascope(
                "generate",
                *ids,
                "--output",
                FOLDERS[name],
                "--budget",
                options.budget,
                "--jobs",
                options.jobs,
            )
            measure_success(
                ["ruff", "format", "--isolated", "--diff", *generated["files"]],
                project.root,
                environment("ruff"),
            )
            run, _ = project.mutascope("run", "--jobs", options.jobs)
            denied = [
                it for it in run["mutants"] if it["id"] in generated["killed"] and it["verdict"] != "killed"
            ]
            print(
                f"| {name} | {len(ids)} | {len(generated['killed'])} | {cost.cpu_seconds:.0f} "
                f"| {len(denied)} |",
                flush=True,
            )
