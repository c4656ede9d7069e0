"""The expressions by which a test could check a value, with public names only."""

import datetime
import decimal
import enum
import inspect
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, Generic
from unittest import TestCase

from mutascope_search.fitness import is_unheard_of
from mutascope_search.spelling import Literals
from mutascope_worker.boot import project_file, workspace

#: An expression, the literal that it equals, and how poor a thing to check it is.
View = tuple[str, str, int]
#: The same, with the value itself, and only what it adds to its parent's poorness.
Part = tuple[str, Any, int]

MOST_VIEWS, MOST_ITEMS, DEEPEST = 400, 6, 5
LONGEST_WHOLE, LONGEST_TEXT = 60, 20_000
MESSAGE, UNHEARD_OF, SHOWN, FOREIGN = 50, 10, 3, 2
#: A reader can't tell whether a larger count is right, nor any count of keys.
MOST_COUNTED = 10
#: Their values depend on what ran before.
COUNTED = re.compile(r"(.*_)?(id|pk)")
#: These headers stand for all of a body, with its ids and times.
DIGEST = re.compile(r"(content[-_]length|etag)$", re.IGNORECASE)
#: Of a library's properties only these are read: those of web clients' responses and processes' results.
READABLE = ("status_code", "location", "data", "json", "text", "content", "exit_code", "output", "stdout")
#: A context is reached through its response, and a session gives rows. Their attributes are plumbing.
READ_ANOTHER_WAY = (
    ("django.test.utils", "ContextList"),
    ("django.template", "Context"),
    ("sqlalchemy.orm", "Session"),
)


#: What the tests beside the running one call, and the attributes that they read.
used_by_tests: set[str] = set()


def is_model(kind: object) -> bool:
    return is_a(kind, "django.db.models.base", "ModelBase") or (
        isinstance(kind, type) and "__mapper__" in vars(kind)
    )


def poorness_of(attribute: str, kind: type, holder: str) -> int:
    """What a record holds is its whole purpose. Any other class may keep things for its own use, and above
    all one that is only a part of what the test has at hand."""
    is_of_a_part = "." in holder.removeprefix("self.") and attribute not in used_by_tests
    is_known = attribute in READABLE or not (is_of_a_part or is_unheard_of(attribute, used_by_tests))
    return (
        1
        if is_known
        or is_model(kind)
        or is_dataclass(kind)
        or issubclass(kind, BaseException)
        or not is_projects(kind)
        else UNHEARD_OF
    )


def literal(value: Any) -> str | None:
    with suppress(Exception):
        text = Literals().of(value)
        # Not a number, which equals nothing.
        return None if 'float("nan")' in text else text
    return None


def views(name: str, value: Any) -> list[View]:
    """The nearest come first. Whatever raises as it is looked at is left out."""
    found: list[View] = []
    level: list[Part] = [(name, value, 0)]
    # It keeps each alive, or another could get its address.
    met: dict[int, Any] = {}
    for _ in range(DEEPEST):
        deeper: list[Part] = []
        for expression, thing, poorness in level[:MOST_VIEWS]:
            with suppress(Exception):
                text = literal(thing)
                if text and len(text) <= (LONGEST_TEXT if type(thing) in (str, bytes) else LONGEST_WHOLE):
                    found.append((expression, text, poorness))
                    # The parts beside an id, a time or a secret may still be checked.
                    if type(thing) not in (dict, list, tuple):
                        continue
                if id(thing) not in met:
                    met[id(thing)] = thing
                    deeper.extend((part, it, poorness + more) for part, it, more in parts(expression, thing))
        level = sorted(deeper, key=lambda it: it[2])
    return found[:MOST_VIEWS]


def is_a(thing: object, module: str, name: str) -> bool:
    return issubclass(type(thing), getattr(sys.modules.get(module), name, ()))


def is_projects(kind: type | ModuleType) -> bool:
    module = kind if isinstance(kind, ModuleType) else sys.modules.get(kind.__module__)
    return bool(project_file(getattr(module, "__file__", None)))


def attempt(expression: str, get: Callable[[], Any], poorness: int = 1) -> Iterator[Part]:
    with suppress(Exception):
        yield expression, get(), poorness


def parts(name: str, thing: Any) -> Iterator[Part]:
    if any(is_a(thing, *it) for it in READ_ANOTHER_WAY):
        return
    if isinstance(thing, str):
        yield name, str.__str__(thing) + "", 0
    elif isinstance(thing, enum.Enum):
        yield f"{name}.name", thing.name, 0
    elif isinstance(thing, decimal.Decimal | datetime.date | datetime.time | datetime.timedelta):
        yield f"str({name})", str(thing), 1
    elif is_a(thing, "unittest.mock", "NonCallableMock"):
        yield from parts_of_mock(name, thing)
    elif isinstance(thing, Mapping):
        keys = [(text, it) for it in islice(thing, 10 * MOST_ITEMS) if (text := literal(it))]
        fit = [
            (text, it) for text, it in keys if not COUNTED.fullmatch(str(it)) and not DIGEST.match(str(it))
        ]
        yield from ((f"{name}[{text}]", thing[it], 1) for text, it in fit)
        yield f"len({name})", len(thing), UNHEARD_OF
        if keys and all(isinstance(it, str) for _, it in keys):
            yield f"sorted({name})", sorted(islice(thing, 10 * MOST_ITEMS)), 2
    elif isinstance(thing, tuple) and hasattr(thing, "_fields"):
        yield from ((f"{name}.{it}", getattr(thing, it), 1) for it in filter(is_checked, thing._fields))
    elif isinstance(thing, list | tuple | set | frozenset):
        are_keys = name.startswith("sorted(")
        yield f"len({name})", len(thing), UNHEARD_OF if are_keys or len(thing) > MOST_COUNTED else 1
        members = filter(None, map(literal, islice(thing, 10 * MOST_ITEMS)))
        yield from ((f"{it} in {name}", True, 2) for it in members if len(it) < LONGEST_WHOLE)
        if isinstance(thing, list | tuple) and not are_keys:
            # A place in the middle means little to a reader, and moves with any change before it.
            places = enumerate(thing[:MOST_ITEMS])
            yield from ((f"{name}[{at}]", it, 1 + 2 * (0 < at < len(thing) - 1)) for at, it in places)
    elif isinstance(thing, Path):
        yield from parts_of_path(name, thing)
    elif is_a(thing, "pytest", "LogCaptureFixture"):
        yield f"{name}.records", thing.records, 0
    elif isinstance(thing, logging.LogRecord):
        yield from [
            (f"{name}.levelname", thing.levelname, 1),
            (f"{name}.getMessage()", thing.getMessage(), MESSAGE),
        ]
    elif is_a(thing, "pytest", "ExceptionInfo"):
        yield f"{name}.value", thing.value, 0
    elif is_a(thing, "unittest.case", "_AssertRaisesContext"):
        yield f"{name}.exception", thing.exception, 0
    elif is_a(thing, "django.db.models", "QuerySet"):
        yield from parts_of_query(name, thing)
    elif isinstance(thing, ModuleType) and thing.__name__ == "django.core.mail":
        yield f"{name}.outbox", thing.outbox, 0
    elif is_a(thing, "django.utils.functional", "Promise"):
        yield f"str({name})", str(thing), 0
    elif isinstance(thing, type) or inspect.isroutine(thing):
        # A function that an object holds may be any helper of its own.
        poorness = UNHEARD_OF if "." in name and not isinstance(thing, type) else 1
        if thing.__name__ not in (name, "<lambda>"):
            yield f"{name}.__name__", thing.__name__, poorness
    else:
        yield from parts_of_object(name, thing)


def parts_of_mock(name: str, mock: Any) -> Iterator[Part]:
    yield f"{name}.call_count", mock.call_count, 1
    if mock.call_args:
        yield f"{name}.call_args.args", mock.call_args.args, 1
        yield f"{name}.call_args.kwargs", dict(mock.call_args.kwargs), 1
    called = [child for child, *_ in mock.method_calls if child.isidentifier()]
    yield from ((f"{name}.{child}", getattr(mock, child), 0) for child in dict.fromkeys(called))


def parts_of_query(name: str, query: Any) -> Iterator[Part]:
    yield f"{name}.query.distinct", query.query.distinct, SHOWN
    yield f"{name}.count()", query.all().count(), 1
    rows = list(query.all()[: 3 * MOST_ITEMS])
    if not all(isinstance(it, query.model) for it in rows):
        yield f"list({name})", rows, 1
        return
    for field in filter(is_checked, (it.attname for it in query.model._meta.concrete_fields)):
        yield f"[row.{field} for row in {name}]", [getattr(it, field) for it in rows], 2


def parts_of_context(name: str, context: Any) -> Iterator[Part]:
    """What a view gave to its template. Each template that was rendered has a context."""
    given = (context[0] if isinstance(context, list) else context).dicts[-1]
    yield from ((f"{name}[{literal(key)}]", it, 1) for key, it in given.items() if is_checked(key))


def parts_of_path(name: str, path: Path) -> Iterator[Part]:
    yield from [(f"{name}.name", path.name, 2), (f"{name}.exists()", path.exists(), 1)]
    if path.is_dir():
        entries = sorted(islice(path.iterdir(), 3 * MOST_ITEMS))
        yield f"sorted(entry.name for entry in {name}.iterdir())", [it.name for it in entries], 1
        yield from ((f"({name} / {literal(it.name)})", it, 1) for it in entries[:MOST_ITEMS])
    # The text of a mutated file differs, whatever its code does.
    elif path.is_file() and path.stat().st_size < LONGEST_TEXT and not is_the_projects_own(path):
        yield from attempt(f"{name}.read_text()", path.read_text)


def is_the_projects_own(path: Path) -> bool:
    name = project_file(os.path.abspath(path))
    return bool(name) and os.path.exists(os.path.join(workspace["root"], name or ""))


def is_checked(attribute: str) -> bool:
    return attribute.isidentifier() and attribute[0] != "_" and not COUNTED.fullmatch(attribute)


def is_written_in_python(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return file.endswith(".py") and not inspect.isbuiltin(vars(kind).get("__new__"))


def stored_in(thing: Any) -> list[tuple[str, Any]]:
    """Reading these runs none of the object's code. Some native types crash when they are read so."""
    kinds = [it for it in type(thing).__mro__ if it not in (object, BaseException, Exception, Generic)]
    if not all(map(is_written_in_python, kinds)):
        return []
    slots = [it for kind in kinds for it in vars(kind).values() if inspect.ismemberdescriptor(it)]
    found = list(getattr(thing, "__dict__", {}).items())
    for slot in (it for it in slots if is_checked(it.__name__)):
        with suppress(AttributeError):
            found.append((slot.__name__, slot.__get__(thing)))
    return found


def parts_of_object(name: str, thing: Any) -> Iterator[Part]:
    kinds = [it for it in type(thing).__mro__ if is_projects(it)]
    if is_a(thing, "django.http", "HttpResponseBase") and getattr(thing, "context", None):
        yield from parts_of_context(f"{name}.context", thing.context)
    if isinstance(thing, ModuleType):
        names = [it for it, value in vars(thing).items() if is_projects(thing) and not callable(value)]
        names = [it for it in names if not inspect.ismodule(vars(thing)[it])]
    else:
        described = [
            it for kind in kinds for it, value in vars(kind).items() if inspect.isdatadescriptor(value)
        ]
        names = [*getattr(thing, "__dict__", ()), *described] if kinds else []
        names += [it for it in READABLE if inspect.getattr_static(thing, it, None) is not None]
        if not kinds and not type(thing).__module__.startswith(("_pytest", "unittest", "logging")):
            yield from ((f"{name}.{key}", it, FOREIGN) for key, it in stored_in(thing) if is_checked(key))
    for attribute in dict.fromkeys(names):
        if is_checked(attribute):
            read, poorness = partial(getattr, thing, attribute), poorness_of(attribute, type(thing), name)
            for part, value, more in attempt(f"{name}.{attribute}", read, poorness):
                yield from (
                    attempt(f"{part}()", value)
                    if attribute == "json" and callable(value)
                    else [(part, value, more)]
                )
    if isinstance(thing, TestCase | ModuleType):
        return
    yield f"type({name}).__name__", type(thing).__name__, SHOWN
    has_a_text = any("__str__" in vars(it) for it in kinds) and str(thing) != repr(thing)
    if isinstance(thing, BaseException) or has_a_text:
        yield f"str({name})", str(thing), MESSAGE if isinstance(thing, BaseException) else SHOWN
    if any("__len__" in vars(it) for it in kinds):
        yield f"len({name})", len(thing), 1
