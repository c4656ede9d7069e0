"""A parametrized test whose table holds what it expects needs no new check, only one more row."""

import ast

from .checks import Check
from .text import Edit, Text, holds_a_claim, names_in
from .trials import Trial, parameters
from .variants import first_case, without_checks
from .writing import subject_of


class Table:
    def __init__(
        self, test: Text, names: list[str], rows: ast.List | ast.Tuple, claim: tuple[str, str]
    ) -> None:
        self.test, self.names, self.rows = test, names, rows
        #: What the test works out, and the column that says what it must be.
        self.subject, self.expected = claim

    @classmethod
    def of(cls, original: Trial) -> "Table | None":
        test = Text(original.text)
        match list(parameters(test.function).items()):
            case [
                (ast.Call(_, [_, ast.List([_, *_]) | ast.Tuple([_, *_]) as rows], []), [_, _, *_] as names)
            ]:
                claim = only_claim(test, names)
                return cls(test, names, rows, claim) if claim and first_case(test) is not test else None
        return None

    def row_for(self, varied: Trial, check: Check) -> str | None:
        """If the trial differs only in its case, and the check is the test's own."""
        if (
            not varied.label
            or check.relation != "=="
            or check.needs
            or subject_of(varied, check) != self.subject
        ):
            return None
        usual, test = without_checks(first_case(self.test)), Text(varied.text)
        count = len(self.names)
        cells = {
            ast.unparse(it.targets[0]): test.alone(it.value)
            for it in test.function.body[:count]
            if isinstance(it, ast.Assign)
        }
        rests = ([*it.function.decorator_list, *it.function.body[count:]] for it in (usual, test))
        if list(cells) != self.names or len({tuple(map(ast.dump, it)) for it in rests}) > 1:
            return None
        row, indent = (cells | {self.expected: check.value}).values(), self.indent(self.rows.elts[0])
        if indent.isspace() and any("\n" in it for it in row):
            return "(\n" + "".join(f"{indent}    {it},\n" for it in row) + f"{indent})"
        return f"({', '.join(row)})"

    def written(self, rows: list[str]) -> str:
        first = self.rows.elts[0]
        is_a_column = not self.indent(first).strip()
        gap = "\n" + self.indent(first) if is_a_column else " "
        return f",{gap}".join(dict.fromkeys(rows))

    def with_more(self, rows: list[str]) -> str:
        last = self.rows.elts[-1]
        end, line_end = self.test.span(last)[1], self.test.line_span(last)[1]
        # A comment stays with its row.
        if self.test.text[end:line_end].partition("#")[0].strip() == "," and not self.indent(last).strip():
            lines = "".join(f"{self.indent(last)}{it},\n" for it in dict.fromkeys(rows))
            return self.test.edited([(line_end, line_end, lines)])
        return self.test.edited([(end, end, f", {self.written(rows)}")])

    def with_only(self, rows: list[str], name: str) -> str:
        test, cells = self.test, self.rows.elts
        at = test.text.index(test.function.name, test.span(test.function)[0])
        table: Edit = test.span(cells[0])[0], test.span(cells[-1])[1], self.written(rows)
        return test.edited([table, (at, at + len(test.function.name), name)])

    def indent(self, row: ast.expr) -> str:
        return self.test.lines[row.lineno - 1][: row.col_offset]


def only_claim(test: Text, names: list[str]) -> tuple[str, str] | None:
    *steps, last = test.function.body
    if any(map(holds_a_claim, steps)):
        return None
    match last:
        case ast.Assert(ast.Compare(one, [ast.Eq() | ast.Is()], [other])):
            for subject, expected in ((one, ast.unparse(other)), (other, ast.unparse(one))):
                if expected in names and not any(expected in names_in(it) for it in [*steps, subject]):
                    made = {
                        ast.unparse(it.targets[0]): it.value for it in steps if isinstance(it, ast.Assign)
                    }
                    return ast.unparse(made.get(ast.unparse(subject), subject)), expected
    return None
