"""A new call ends, whatever the code does to go on."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

WORKER = Path(__file__).parents[2] / "worker"
STUBBORN = """
from mutascope_search.sandbox import Sandbox
def spin():
    while True:
        pass
with Sandbox().closed():
    while True:
        try:
            spin()
        except BaseException:
            pass
"""


@pytest.mark.skipif(sys.platform == "win32", reason="the search needs forks")
def test_a_loop_that_swallows_every_exception_ends_its_process():
    ended = subprocess.run([sys.executable, "-Bc", STUBBORN], cwd=WORKER, timeout=120, check=False)
    assert ended.returncode == -signal.SIGVTALRM
