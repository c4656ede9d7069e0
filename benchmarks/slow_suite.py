"""Sets mutascope beside mutmut, in wall time, on a slow suite whose tests nearly all reach one module."""

import tempfile
from pathlib import Path

from bench import command_line
from contenders import TOOLS, Entry, Subject
from generated import Shape, write_project

SHAPE = Shape(modules=1, functions=16, tests=500, test_seconds=0.02, fixture_seconds=3)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=["mutascope", "mutmut"])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| tool | mutants | survived | wall s | CPU s | wall s per mutant |\n" + "| --- " * 6 + "|")
    for tool in options.tools:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "project")
            write_project(root, SHAPE, options.seed)
            result = TOOLS[tool](Entry(Subject("shop", "tests"), root, options.jobs, options.tool))
        cost = result.cost
        print(
            f"| {tool} | {result.judged} | {result.survived} | {cost.wall_seconds:.1f} "
            f"| {cost.cpu_seconds:.1f} | {cost.wall_seconds / result.judged:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
