import os
import subprocess
import sys

import steps


def test_next_in_a_child():
    script = f"import sys; sys.path.insert(0, {os.path.dirname(steps.__file__)!r}); import steps; print(steps.next(4))"
    assert subprocess.check_output([sys.executable, "-c", script], env={}, text=True) == "7\n"
