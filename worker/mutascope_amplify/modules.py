"""A module of the project's tests, and a new one that has only what some new tests need of it."""

import ast
import json
import os
import re
import tokenize
from collections import Counter
from copy import copy
from pathlib import Path

from mutascope_search.syntax import import_text

from .imports import with_imports
from .text import Edit, Function, Text, names_in

HEADER = '''"""Written by mutascope. {about}

They pin what the code does today. Read each one, and keep it only if that is right.
"""
'''
#: What pytest and unittest look for in a module, though no test names it.
FOUND_BY_NAME = re.compile(r"pytestmark|pytest_\w+|(setup|teardown)_?(module|function)", re.IGNORECASE)
CALLED_BY_THE_RUNNER = re.compile(
    r"(async)?(set_?up|tear_?down)(_?class|_method)?|pytest\w+|__\w+|run|maxDiff", re.IGNORECASE
)

#: By the name of their class, or "" for none: the texts of some functions.
NewTests = dict[str, list[str]]


def is_test(node: ast.stmt) -> bool:
    return isinstance(node, Function) and node.name.startswith("test") and "fixture" not in decorators(node)


def is_a_docstring(node: ast.stmt) -> bool:
    """The module's, or a constant's."""
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def decorators(node: ast.stmt) -> str:
    return " ".join(map(ast.unparse, getattr(node, "decorator_list", ())))


def bound_by(node: ast.stmt) -> set[str]:
    """Empty for a statement that may be there for its effect."""
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return {name, *re.findall(r"fixture\(.*name='(\w+)'", decorators(node))}
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return {name}
        case ast.If() | ast.Try() if all(isinstance(it, ast.Import | ast.ImportFrom) for it in node.body):
            inner = [it for it in ast.walk(node) if isinstance(it, ast.stmt) and it is not node]
            names = {
                it.asname or it.name.partition(".")[0] for it in ast.walk(node) if isinstance(it, ast.alias)
            }
            is_plain = all(
                bound_by(it) or isinstance(it, ast.Import | ast.ImportFrom | ast.Pass) for it in inner
            )
            return names.union(*map(bound_by, inner)) if is_plain and "*" not in names else set()
    return set()


def is_a_helper(member: ast.stmt) -> bool:
    """Of a class of tests: what is used only where it is named."""
    names = bound_by(member)
    return bool(names) and not decorators(member) and not any(map(CALLED_BY_THE_RUNNER.fullmatch, names))


def import_root(folder: Path) -> Path:
    return next((it for it in [folder, *folder.parents] if not (it / "__init__.py").exists()), folder)


class Module:
    def __init__(self, file: str, text: str, about: str) -> None:
        self.file, self.source, self.about = file, Text(text), about
        self.classes = {it.name: it for it in self.source.body if isinstance(it, ast.ClassDef)}
        self.keeps_all_imports = False

    @classmethod
    def read(cls, file: str, about: str) -> "Module":
        with tokenize.open(file) as source:
            return cls(file, source.read(), about)

    def find(self, owner: str, name: str) -> Function | None:
        """A method may come from a base class in the same file."""
        if owner and owner not in self.classes:
            return None
        block = self.classes[owner].body if owner else self.source.body
        own = [it for it in block if isinstance(it, Function) and it.name == name]
        inherited = (self.find(base, name) for base in self.own_bases(owner))
        return own[-1] if own else next(filter(None, inherited), None)

    def own_bases(self, owner: str) -> list[str]:
        """A class further down that has a base's name only hides what was imported."""
        node = self.classes.get(owner)
        bases = (self.classes.get(ast.unparse(it)) for it in (node.bases if node else ()))
        return [it.name for it in bases if node and it and it.lineno < node.lineno]

    def has_test(self, owner: str, name: str) -> bool:
        """A decorator may make numbered tests of one that is written here."""
        parts = name.split("_")
        stems = ("_".join(parts[:at]) for at, it in enumerate(parts) if it.isdigit())
        return any(self.find(owner, it) for it in (name, *stems))

    def excerpt(self, tests: NewTests, folder: Path, imports: set[str]) -> str:
        """`folder` is where it will lie. `imports` are the dotted names of what the new tests need."""
        others = [it for it in self.source.body if not (is_test(it) or is_a_docstring(it))]
        texts = {it: self.without_tests(it, tests) for it in others if "__main__" not in names_in(it)}
        loose = tests.get("", [])
        needed = set(tests).union(*(names_in(ast.parse(it)) for it in loose))
        kept: set[ast.stmt] = set()
        while more := {it for it in texts if it not in kept and self.is_needed(it, needed)}:
            kept |= more
            needed = needed.union(*(names_in(ast.parse(texts[it])) for it in more))
        text, last_line, was_import = HEADER.format(about=self.about), 0, False
        path_lines = self.path_lines(kept, folder)
        for node in filter(kept.__contains__, others):
            if path_lines and getattr(node, "module", "") != "__future__":
                text, path_lines, was_import = text + path_lines, "", False
            if isinstance(node, ast.Import | ast.ImportFrom):
                if piece := self.narrowed(node, needed, folder):
                    lines = self.source.lines[last_line : node.lineno - 1]
                    text += "\n" * (not was_import or "\n" in lines) + piece
                    last_line, was_import = node.end_lineno or 0, True
                continue
            text += "\n" * (1 if was_import and not hasattr(node, "body") else 2) + texts[node]
            was_import = False
        return with_imports(text + "".join(f"\n\n{it}" for it in loose), self.missing(imports))

    def patched(self, edits: list[Edit], imports: set[str]) -> str:
        return with_imports(self.source.edited(edits), self.missing(imports))

    def missing(self, imports: set[str]) -> set[str]:
        nodes = [it for it in self.source.body if isinstance(it, ast.Import | ast.ImportFrom)]
        always = (it for it in self.source.body if not isinstance(it, ast.If))
        bound = {it.asname or it.name for node in nodes for it in node.names}.union(*map(bound_by, always))
        return {it for it in imports if it.rpartition(".")[2] not in bound}

    def path_lines(self, kept: set[ast.stmt], folder: Path) -> str:
        """A test may import what lies beside it or its package, and a new one may lie elsewhere."""
        home = import_root(Path(self.file).parent)
        nodes = [it for node in kept for it in ast.walk(node)]
        names = [it.name for node in nodes if isinstance(node, ast.Import) for it in node.names]
        names += [it.module or "" for it in nodes if isinstance(it, ast.ImportFrom) and not it.level]
        is_relative = any(isinstance(it, ast.ImportFrom) and it.level for it in nodes)
        tops = [home / it.partition(".")[0] for it in names]
        is_beside = is_relative or any(it.is_dir() or it.with_suffix(".py").exists() for it in tops)
        if not is_beside or home == import_root(folder):
            return ""
        way = json.dumps(Path(os.path.relpath(home, folder)).as_posix(), ensure_ascii=False)
        line = f"sys.path.insert(0, str(pathlib.Path(__file__).parent / {way}))"
        return f"\nimport pathlib\nimport sys\n\n{line}\n"

    def is_needed(self, node: ast.stmt, needed: set[str]) -> bool:
        names = bound_by(node)
        is_implicit = "autouse=True" in decorators(node) or any(map(FOUND_BY_NAME.fullmatch, names))
        is_implicit |= self.keeps_all_imports and isinstance(node, ast.If | ast.Try)
        return not names or is_implicit or not names.isdisjoint(needed)

    def without_tests(self, node: ast.stmt, tests: NewTests) -> str:
        source = self.source
        if not isinstance(node, ast.ClassDef) or not (node.name in tests or any(map(is_test, node.body))):
            return source.lines_of(node)
        lines = source.text[source.line_span(node)[0] : source.line_span(node.body[0])[0]].split("\n")
        # A comment at its end is about the member that follows it.
        while lines and lines[-1].strip()[:1] in ("", "#"):
            lines.pop()
        head = "\n".join(lines)
        members = [*map(source.lines_of, self.helpers_of(node, tests)), *tests.get(node.name, [])]
        return f"{head}\n" + "\n".join(members or [f"{source.indent(node.body[0])}pass\n"])

    def is_a_plain_base(self, name: str) -> bool:
        imports = (
            it for it in self.source.body if isinstance(it, ast.ImportFrom) and it.module == "unittest"
        )
        return name in ("object", "unittest.TestCase", *(it.name for node in imports for it in node.names))

    def helpers_of(self, node: ast.ClassDef, tests: NewTests) -> list[ast.stmt]:
        """Its members but for the tests, and for what only those have used."""
        kept = [it for it in node.body if not is_test(it)]
        is_a_base = any(node.name in map(ast.unparse, it.bases) for it in self.classes.values())
        has_plain_bases = all(map(self.is_a_plain_base, map(ast.unparse, node.bases)))
        # Any other base class may read a member that no test names.
        if is_a_base or not has_plain_bases or "getattr" in names_in(node):
            return kept
        outside = [it for it in self.source.body if not is_test(it) and not isinstance(it, ast.ClassDef)]
        while True:
            texts = [*map(self.source.lines_of, kept + outside), *tests.get(node.name, [])]
            words = Counter(re.findall(r"\w+", "".join(texts)))
            idle = [it for it in kept if is_a_helper(it) and all(words[name] == 1 for name in bound_by(it))]
            if not idle:
                return kept
            kept = [it for it in kept if it not in idle]

    def narrowed(self, node: ast.Import | ast.ImportFrom, needed: set[str], folder: Path) -> str:
        """A comment on an import says that it is there for its effect, as a fixture's is."""
        written, new = self.source.lines_of(node), copy(node)
        if (
            not self.keeps_all_imports
            and "noqa" not in written
            and getattr(node, "module", "") != "__future__"
        ):
            new.names = [
                it for it in node.names if (it.asname or it.name.partition(".")[0]) in needed | {"*"}
            ]
        home = Path(self.file).parent
        if isinstance(new, ast.ImportFrom) and new.level and folder != home:
            package = [it.name for it in [home, *home.parents] if (it / "__init__.py").exists()][::-1]
            new.module = ".".join(filter(None, [*package[: len(package) - new.level + 1], new.module]))
            new.level = 0
        if ast.dump(new) == ast.dump(node) and ("#" in written or written.count("\n") > 1):
            return written
        return import_text(new) if new.names else ""
