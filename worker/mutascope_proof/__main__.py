"""`python -m mutascope_proof ORDER` prints a line for each mutant that it proves equivalent."""

import json
import sys
from pathlib import Path

from mutascope_worker.edits import edited

from .prover import prove

order = json.loads(Path(sys.argv[1]).read_bytes())
for mutant in order["mutants"]:
    original = Path(mutant["file"]).read_bytes()
    if proof := prove(original, edited(original, mutant["edits"]), order["z3"]):
        print(f"\n{json.dumps({'mutant': mutant['id'], **proof._asdict()})}", flush=True)
