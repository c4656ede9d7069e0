"""Expands repeat blocks, which may not nest, and says where each line came from."""

import re
import sys

source, target = sys.argv[1:]
text = open(source).read()
output, done = [f'#line 1 "{source}"\n'], 0
for block in re.finditer(r"/\*\*begin repeat(.*?)\*/\n(.*?)/\*\*end repeat\*\*/", text, re.DOTALL):
    output.append(text[done : block.start()])
    columns = {name: values.split(",") for name, values in re.findall(r"#(\w+) = (.*?)#", block[1])}
    line = text.count("\n", 0, block.start(2)) + 1
    for row in zip(*columns.values()):
        values = dict(zip(columns, row))
        output += [f"#line {line}\n", re.sub(r"@(\w+)@", lambda it: values[it[1]].strip(), block[2])]
    done = block.end()
open(target, "w").write("".join(output) + text[done:])
