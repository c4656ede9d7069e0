import signal
import sys

import pytest
from mutascope_worker.endless import Inspection


class Proved(BaseException):
    pass


def is_proved_endless(load, loop):
    def prove():
        raise Proved

    def inspect():
        inspection = Inspection(sys._getframe(1), prove)
        inspections.append(inspection)

    inspections = []
    load("left = 50\ndef take():\n    global left\n    left -= 1\n    return left\n", "other")
    shop = load(
        "import io, other, time\nleft = [50]\n"
        "def take():\n    left[0] -= 1\n    return left[0]\n"
        "class Gate:\n    waits = 0\n    def wait(self):\n        self.waits += 1\n"
        "    def is_open(self):\n        return self.waits > 50\n"
        f"def run(inspect, n=50):\n    inspect()\n    {loop}\n"
    )
    # A loop that is not proved endless must fail the test, and not hang it.
    signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("the loop goes on"))
    signal.setitimer(signal.ITIMER_VIRTUAL, 1)
    try:
        shop.run(inspect)
    except Proved:
        return True
    finally:
        inspections[0].stop()
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return False


@pytest.mark.parametrize(
    "loop",
    [
        "while n:\n        n -= 0",
        "n = 10**9\n    while n:\n        n = n + 1 - 1",
        "while len(left):\n        left.append(left.pop())",
        "while n:\n        for _ in (1, 2):\n            n += 0",
        "unused = map(abs, [1])\n    while n:\n        n *= 1",
        "turns = 0\n    while n:\n        turns += 1",
        "gate = Gate()\n    gate.wait()\n    while n:\n        gate.wait()",
    ],
)
def test_a_loop_that_comes_round_to_the_same_state_is_proved_endless(load, loop):
    assert is_proved_endless(load, loop)


@pytest.mark.parametrize(
    "loop",
    [
        "while n:\n        n -= 1",
        "turns = 0\n    while n:\n        turns += 1\n        if turns > 50:\n            break",
        "gate = Gate()\n    while not gate.is_open():\n        gate.wait()",
        "gate, name = Gate(), 'waits'\n    while getattr(gate, name) < 50:\n        gate.wait()",
        "gate = Gate()\n    names = vars(gate)\n    while names.get('waits', 0) < 50:\n        gate.wait()",
        "def is_done():\n        return n > 100\n    while not is_done():\n        n += 1",
        "rest = map(abs, [1] * 50 + [0])\n    while [*zip([0], rest)] != [(0, 0)]:\n        n *= 1",
        "while take():\n        n += 0",
        "for _ in [0] * 50:\n        n += 0",
        "for _ in [0] * 50:\n        try:\n            n / 0\n        except Exception:\n            n += 0",
        "[\n        abs(n)\n        for _ in [0] * 50\n    ]",
        "rest = map(abs, [1] * 50)\n    while next(rest, None):\n        n += 0",
        "while other.take():\n        n += 0",
        "for _ in [0] * 50:\n        n += 0\n        n -= 0",
        "rest = iter(range(50))\n    while next(rest, None) is not None:\n        n += 0",
        "end = time.time() + 0.002\n    while max(map(time.clock_gettime, [0])) < end:\n        n += 0",
        "data = bytearray(1)\n    while data[0] < 50:\n        data[0] = data[0] + 1",
        "stream = io.StringIO('a' * 50)\n    while stream.read(1):\n        n += 0",
        "end = time.monotonic() + 0.01\n    while time.monotonic() < end:\n        n += 0",
    ],
)
def test_a_loop_whose_progress_is_out_of_sight_is_left_to_run(load, loop):
    assert not is_proved_endless(load, loop)
