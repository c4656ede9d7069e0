"""The real projects that the benchmarks run on. Those with variables need the PostgreSQL at PGHOST."""

import os
from dataclasses import replace

from bench import VERSIONS
from contenders import Subject
from corpus import NEEDS, PYTEST_ARGS

DATABASE_URL = "postgresql+asyncpg://{PGUSER}@/postgres?host={PGHOST}"
#: Each with the folder of its tests.
LIBRARIES = {
    "inflection": "tests",
    "isodate": "tests",
    "semver": "tests",
    "humanize": "tests",
    "toolz": "toolz/tests",
    "cachetools": "tests",
    "boltons": "tests",
    "inflect": "tests",
    "ujson": "tests",
    "simplejson": "simplejson/tests",
}
#: `generate` had been tuned on none of these when docs/performance.md got its figures.
#: The last three are applications.
NEW_TO_GENERATE = {
    "geojson": Subject("geojson", "tests"),
    "intervaltree": Subject("intervaltree", "test", ["sortedcontainers"]),
    "portion": Subject("portion", "tests", ["portion==2.6.4", "pytest-benchmark"]),
    "prettytable": Subject("src", "tests", ["wcwidth", "pytest-lazy-fixtures"]),
    "python-slugify": Subject("slugify", "tests", ["text-unidecode"]),
    "tinydb": Subject("tinydb", "tests", ["pytest-cov", "pyyaml"], ["--no-cov"]),
    "pip-licenses": Subject(
        "piplicenses", "tests", ["pip-licenses==6.0.2", "docutils", "tomli-w", "pytest-cov"], ["--no-cov"]
    ),
    "pyflakes": Subject("pyflakes", "pyflakes/test"),
    "yamllint": Subject("yamllint", "tests", ["pathspec", "pyyaml"]),
}
#: Those that mutascope was not tuned for.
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
CAN_RUN = [name for name, it in SUBJECTS.items() if not it.variables or "PGHOST" in os.environ]


def installed(name: str) -> Subject:
    """The release brings its dependencies and its metadata, and the checkout comes before it on the path."""
    subject = SUBJECTS[name]
    return replace(
        subject,
        packages=[*subject.packages, f"{name}=={VERSIONS[name]}"],
        variables={key: value.format_map(os.environ) for key, value in subject.variables.items()},
    )


def subject_of(name: str) -> Subject:
    if name in NEW_TO_GENERATE:
        return NEW_TO_GENERATE[name]
    if name not in LIBRARIES:
        return installed(name)
    return Subject("", LIBRARIES[name], NEEDS.get(name, []), PYTEST_ARGS.get(name, []))
