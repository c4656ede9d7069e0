"""The projects of the survey. None has a setting of mutascope's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Surveyed:
    version: str
    #: What its tests need beside pytest, with `.[x]` for its own extras.
    needs: str = ""
    #: For pytest: they leave out tests that need the network, and the slow parts of a suite.
    part: str = ""


def files(names: str, folder: str = "tests") -> str:
    return " ".join(f"{folder}/test_{name}.py" for name in names.split())


LIBRARIES = {
    "alembic": Surveyed("1.20.1", "tzdata black", files("config environment revision")),
    "anyio": Surveyed(
        "4.17.0",
        ".[trio] blockbuster hypothesis psutil pytest-mock pytest-timeout trustme truststore uvloop",
        files("contextmanagers lowlevel signals"),
    ),
    "arrow": Surveyed(
        "1.4.0", "dateparser pytest-cov pytest-mock pytz simplejson", files("api factory formatter util")
    ),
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
        files("api content decoders") + " -m 'not network'",
    ),
    "idna": Surveyed("3.22", "hypothesis", files("idna idna_cli idna_codec idna_compat idna_errors")),
    "isort": Surveyed(
        "9.0.2", "black colorama hypothesis", files("files hooks place settings", "tests/unit")
    ),
    "jsonschema": Surveyed("4.26.0", "jsonpath-ng", files("cli exceptions validators", "jsonschema/tests")),
    "loguru": Surveyed(
        "0.7.3",
        "colorama freezegun pytest-mypy-plugins",
        files("add_option_filter filesink_compression levels"),
    ),
    "mako": Surveyed(
        "1.4.3", "babel beaker dogpile.cache lingua pygments", files("cmd lexer lookup template", "test")
    ),
    "markdown-it-py": Surveyed(
        "4.4.0", ".[linkify] pytest-regressions pytest-timeout", "tests/test_api tests/test_cli.py"
    ),
    "packaging": Surveyed(
        "26.4", "hypothesis pretend tomli-w", files("elffile manylinux musllinux tags utils")
    ),
    "pathspec": Surveyed("1.1.1", "", "tests"),
    "platformdirs": Surveyed("4.10.0", "appdirs pytest-mock", files("api unix")),
    "pygments": Surveyed(
        "2.21.1", "wcag-contrast-ratio", files("html_formatter regexlexer util") + " tests/snippets/python"
    ),
    "pyparsing": Surveyed("3.3.4", ".[diagrams]", files("simple_unit util")),
    "python-dateutil": Surveyed(
        "4.0.0", "attrs freezegun hypothesis pytest-cov tzdata", files("easter parser relativedelta")
    ),
    "python-dotenv": Surveyed("1.2.5", ".[cli]", files("main parser variables zip_imports")),
    "rich": Surveyed("14.3.3", "attrs typing-extensions", files("console table text")),
    "typer": Surveyed(
        "0.35.0",
        "coverage pydantic[email] pytest-xdist rich shellingham",
        files("annotated prog_name type_conversion"),
    ),
    "werkzeug": Surveyed(
        "3.1.9",
        "cffi cryptography ephemeral-port-reserve pytest-timeout watchdog",
        files("http routing send_file"),
    ),
}
SERVICES = {
    "django-guardian": Surveyed(
        "3.5.4", "django-environ pytest-django", files("core conf", "guardian/testapp/tests")
    ),
    "djangorestframework-simplejwt": Surveyed(
        "5.5.1", "cryptography freezegun pytest-django pytest-xdist python-jose", files("backends tokens")
    ),
    "pydantic-settings": Surveyed(
        "2.16.4", ".[toml,yaml] pytest-mock", files("settings source_nested_secrets")
    ),
    "starlette": Surveyed(
        "1.11.2",
        ".[full] blockbuster httpx2[zstd] opentelemetry-sdk trio",
        files("applications config staticfiles"),
    ),
}
NATIVE = {
    "mmh3": Surveyed("5.3.2"),
    "multidict": Surveyed("7.3.0", "hypothesis objgraph psutil pytest-codspeed pytest-cov"),
    "propcache": Surveyed("0.5.4", "covdefaults pytest-codspeed pytest-cov pytest-xdist"),
    "pygm": Surveyed("1.0.1"),
    "python-bidi": Surveyed("0.7.0"),
    "xattr": Surveyed("1.3.1"),
}
PROJECTS = LIBRARIES | SERVICES | NATIVE
