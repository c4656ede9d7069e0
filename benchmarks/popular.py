"""Sets mutascope beside its peers on projects that it was not tuned for, and audits its verdicts.

Every tool mutates the same file of each project, which the seed picks. The applications that need PostgreSQL
run only if PGHOST and PGUSER lead to a server that may be written to.
"""

import os
import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from bench import VERSIONS, command_line, unpack
from contenders import TOOLS, Entry, Subject, read_json

#: A shorter file would measure only the start, and a longer one takes the peers an hour.
LINES = range(120, 500)
DATABASE_URL = "postgresql+asyncpg://{PGUSER}@/postgres?host={PGHOST}"
SUBJECTS = {
    "pluggy": Subject("src/pluggy", "testing"),
    "click": Subject("src/click", "tests"),
    "jinja2": Subject("src/jinja2", "tests", ["trio"]),
    "flask": Subject("src/flask", "tests", ["pytest==8.4.2"]),
    "attrs": Subject("src/attr", "tests", ["hypothesis"], also_copy=["src/attrs", "conftest.py"]),
    "marshmallow": Subject("src/marshmallow", "tests", ["simplejson"]),
    "h11": Subject("h11", "h11/tests"),
    "sqlparse": Subject("sqlparse", "tests"),
    "tenacity": Subject("tenacity", "tests", ["tornado", "typeguard"]),
    "flask-sqlalchemy": Subject(
        "src/flask_sqlalchemy",
        "tests",
        ["sqlalchemy==2.0.21"],
        ["-Wignore::DeprecationWarning"],
        command="pytest -W ignore::DeprecationWarning",
    ),
    "django-filter": Subject(
        "django_filters", "tests", ["djangorestframework", "pytz"], command="python runtests.py"
    ),
    "django-axes": Subject("axes", "tests", ["pytest-django", "pytest-cov", "django-ipware"], ["--no-cov"]),
    "fastapi-users-db-sqlalchemy": Subject(
        "fastapi_users_db_sqlalchemy",
        "tests",
        ["pytest-asyncio", "asyncpg", "aiosqlite"],
        variables={"DATABASE_URL": DATABASE_URL},
    ),
    "django-tenants": Subject(
        "django_tenants",
        "django_tenants/tests",
        ["psycopg[binary]"],
        command="cd dts_test_project && python manage.py test --noinput django_tenants",
        variables={"DATABASE_HOST": "{PGHOST}", "DATABASE_USER": "{PGUSER}"},
    ),
}
PEERS = ["mutmut", "irradiate"]


def sampled(name: str, root: Path, seed: int) -> Subject:
    subject = SUBJECTS[name]
    files = [it for it in sorted((root / subject.source).rglob("*.py")) if "tests" not in it.parts]
    fitting = [it for it in files if len(it.read_bytes().splitlines()) in LINES]
    return replace(
        subject,
        only=str(random.Random(f"{name} {seed}").choice(fitting).relative_to(root)),
        # The release brings its dependencies and its metadata, and the checkout comes before it on the path.
        packages=[*subject.packages, f"{name}=={VERSIONS[name]}"],
        variables={key: value.format_map(os.environ) for key, value in subject.variables.items()},
    )


def audit(entry: Entry, size: int) -> tuple[int, int]:
    """How many verdicts were checked, and how many of those are wrong."""
    file = entry.root.parent / "audit.json"
    cost = entry.run(
        None, entry.mutascope, "audit", f"--sample={size}", f"--jobs={entry.jobs}", "--json", file
    )
    found = read_json(file)
    if cost.status != 0:
        print(cost.output[-1500:], file=sys.stderr)
    return found.get("checked", 0), found.get("wrong", 0)


def main() -> int:
    parser = command_line(__doc__)
    can_run = [name for name, it in SUBJECTS.items() if not it.variables or "PGHOST" in os.environ]
    parser.add_argument("--projects", nargs="+", choices=can_run, default=can_run)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--audit", type=int, default=30, help="how many verdicts of each project to check")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    ratios: dict[str, list[float]] = {peer: [] for peer in options.peers}
    columns = ["project", "file", "judged", "CPU s", "rate", *options.peers, "audited", "wrong"]
    print(f"| {' | '.join(columns)} |\n" + "| --- " * len(columns) + "|")
    has_failed = False
    for name in options.projects:
        rates = {}
        for tool in [*options.peers, "mutascope"]:
            with tempfile.TemporaryDirectory() as scratch:
                root = unpack(name, Path(scratch))
                entry = Entry(sampled(name, root, options.seed), root, options.jobs, options.tool)
                result = TOOLS[tool](entry)
                rates[tool] = result.judged / result.cost.cpu_seconds
                if not result.judged:
                    print(f"{tool} on {name}:\n{result.cost.output[-1500:]}", file=sys.stderr)
                checked, wrong = audit(entry, options.audit) if tool == "mutascope" else (0, 0)
        own = rates.pop("mutascope")
        for peer in filter(rates.__getitem__, rates if own else ()):
            ratios[peer].append(own / rates[peer])
        has_failed |= wrong > 0 or not own
        shown = [f"{it:.2f}" if it else "does not run" for it in (own, *rates.values())]
        cells = [name, Path(entry.subject.only).name, result.judged, round(result.cost.cpu_seconds), *shown]
        print(f"| {' | '.join(map(str, [*cells, checked, wrong]))} |", flush=True)
    for peer, each in filter(lambda it: it[1], ratios.items()):
        print(
            f"mutascope against {peer}: {geometric_mean(each):.1f} times over {len(each)} projects, "
            f"and {min(each):.1f} times at the least"
        )
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
