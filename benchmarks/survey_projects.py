"""The projects of the survey. None has a setting of mutascope's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Surveyed:
    version: str
    #: What its tests need beside pytest, with `.[x]` for its own extras.
    needs: str = ""
    #: For pytest: they leave out tests that need the network, or most of a suite that takes over a minute.
    part: str = ""
    #: Enough to hold four native mutants, where there are any.
    sample: int = 15


def files(names: str, folder: str = "tests") -> str:
    return " ".join(f"{folder}/test_{name}.py" for name in names.split())


LIBRARIES = {
    "alembic": Surveyed("1.20.1", "tzdata black"),
    "anyio": Surveyed(
        "4.17.0",
        ".[trio] blockbuster hypothesis psutil pytest-mock pytest-timeout trustme truststore uvloop",
        files("contextmanagers lowlevel signals"),
    ),
    "arrow": Surveyed("1.4.0", "dateparser pytest-cov pytest-mock pytz simplejson"),
    "cattrs": Surveyed(
        "26.2.1",
        "hypothesis immutables pytest-benchmark pytest-xdist",
        files("generics newtypes unions"),
    ),
    "filelock": Surveyed(
        "3.32.7", "pytest-asyncio pytest-mock pytest-timeout", files("default_mode error unix_fallback util")
    ),
    "httpx": Surveyed(
        "0.29.0",
        ".[brotli,cli,http2,socks,zstd] chardet cryptography trio trustme uvicorn",
        "-m 'not network'",
    ),
    "idna": Surveyed("3.22", "hypothesis"),
    "isort": Surveyed("9.0.2", "black colorama hypothesis", "tests/unit"),
    "jsonschema": Surveyed("4.26.0", "jsonpath-ng"),
    "loguru": Surveyed(
        "0.7.3",
        "colorama freezegun pytest-mypy-plugins",
        files("add_option_filter filesink_compression levels"),
    ),
    "mako": Surveyed("1.4.3", "babel beaker dogpile.cache lingua pygments"),
    "markdown-it-py": Surveyed("4.4.0", ".[linkify] pytest-regressions pytest-timeout"),
    "packaging": Surveyed("26.4", "hypothesis pretend tomli-w"),
    "pathspec": Surveyed("1.1.1"),
    "platformdirs": Surveyed("4.10.0", "appdirs pytest-mock"),
    "pygments": Surveyed("2.21.1", "wcag-contrast-ratio"),
    "pyparsing": Surveyed("3.3.4", ".[diagrams]", files("simple_unit util")),
    "python-dateutil": Surveyed("4.0.0", "attrs freezegun hypothesis pytest-cov tzdata"),
    "python-dotenv": Surveyed("1.2.5", ".[cli]"),
    "rich": Surveyed("14.3.3", "attrs typing-extensions"),
    "typer": Surveyed(
        "0.35.0",
        "coverage pydantic[email] pytest-xdist rich shellingham",
        files("annotated prog_name type_conversion"),
    ),
    "werkzeug": Surveyed("3.1.9", "cffi cryptography ephemeral-port-reserve pytest-timeout watchdog"),
}
SERVICES = {
    "django-guardian": Surveyed(
        "3.5.4", "django-environ pytest-django", files("core conf", "guardian/testapp/tests")
    ),
    "djangorestframework-simplejwt": Surveyed(
        "5.5.1", "cryptography freezegun pytest-django pytest-xdist python-jose"
    ),
    "pydantic-settings": Surveyed("2.16.4", ".[toml,yaml] pytest-mock"),
    "starlette": Surveyed("1.11.2", ".[full] blockbuster httpx2[zstd] opentelemetry-sdk trio"),
}
NATIVE = {
    "mmh3": Surveyed("5.3.2"),
    "multidict": Surveyed(
        "7.3.0",
        "hypothesis objgraph psutil pytest-codspeed pytest-cov",
        files("istr mutable_multidict update"),
    ),
    "propcache": Surveyed("0.5.4", "covdefaults cython pytest-codspeed pytest-cov pytest-xdist"),
    "pygm": Surveyed("1.0.1"),
    "python-bidi": Surveyed("0.7.0", sample=150),
    "xattr": Surveyed("1.3.1"),
}
PROJECTS = LIBRARIES | SERVICES | NATIVE
