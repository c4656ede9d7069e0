"""`python -m mutascope_proof ORDER` prints a line for each mutant that it proves equivalent."""

import json
import sys
from pathlib import Path

from .prover import prove

order = json.loads(Path(sys.argv[1]).read_bytes())
for mutant in order["mutants"]:
    original = mutated = Path(mutant["file"]).read_bytes()
    for start, end, text in sorted(mutant["edits"], key=lambda edit: edit[:2])[::-1]:
        mutated = mutated[:start] + bytes(text) + mutated[end:]
    if proof := prove(original, mutated, order["z3"]):
        print(f"\n{json.dumps({'mutant': mutant['id'], **proof._asdict()})}", flush=True)
