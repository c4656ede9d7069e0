"""Carries batches of mutants from mutascope to a Dask cluster, and verdicts back. It judges nothing itself.

Workers need only the mutascope program, and get this file as text. Dask itself would send its functions as
bytecode, which crashes any other version of Python.
"""

import io
import json
import os
import queue
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import uuid
from collections import deque
from contextlib import ExitStack, suppress
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker, LocalCluster, WorkerPlugin, get_worker

Message = dict[str, Any]
#: Its versions by name, and the names that may be missing from another.
Environment = tuple[dict[str, str], list[str]]

#: A batch is sized to take about this long, and to leave enough batches for all workers to end together.
#: Each costs several runs of the suite, however few mutants it has.
BATCH_SECONDS = 30.0
FIRST_BATCH, BATCHES_LEFT_PER_WORKER = 64, 2
MOST_LOSSES = 3

#: Lists the packages of an environment, without the project and what only Dask or an installer needs.
DESCRIBE = """
import json, platform, re, sys
from importlib import metadata
plain = lambda name: re.sub(r"[-_.]+", "-", re.match(r"[\\w.-]*", name or "")[0]).lower()
found = {plain(it.metadata["Name"]): it for it in metadata.distributions()}
optional = ["distributed", "mutascope", "pip", "setuptools", "wheel", "uv"]
for name in optional:
    needs = found[name].requires or () if name in found else ()
    optional += {plain(it) for it in needs if "extra ==" not in it} - set(optional)
local = [name for name, it in found.items() if '"dir_info"' in (it.read_text("direct_url.json") or "")]
facts = {name: it.version for name, it in found.items() if name not in local}
facts["Python"] = " ".join([platform.python_implementation(), platform.python_version(), platform.machine()])
print(json.dumps([facts, optional + local]))
"""


class Refusal(Exception):
    """Trying again would not help."""


def output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise Refusal(f"it cannot run {command[0]}: {error}") from None


def describe(program: str, python: str) -> Environment:
    facts, optional = json.loads(output_of(python, "-c", DESCRIBE).splitlines()[-1])
    return facts | {"the mutascope program": output_of(program, "--version").strip()}, optional


def differences(ours: Environment, theirs: Environment) -> list[str]:
    found = []
    for name in sorted(ours[0].keys() | theirs[0].keys()):
        here, there = ours[0].get(name), theirs[0].get(name)
        is_optional = name in ours[1] + theirs[1] and None in (here, there)
        if here != there and not is_optional:
            found.append(f"{name} is {there or 'missing'} there, and {here or 'missing'} here")
    return found


class Session(WorkerPlugin):
    """On each worker: its copy of the source, and the mutascope that has built and traced it."""

    def __init__(self, order: Message, archive: bytes, environment: Environment) -> None:
        self.order, self.archive, self.environment = order, archive, environment

    def __reduce__(self) -> tuple[object, ...]:
        with open(__file__, encoding="utf-8") as file:
            source = file.read()
        given = {"source": source, "arguments": (self.order, self.archive, self.environment)}
        return eval, (
            "exec(source, names := {'__name__': 'mutascope'}) or names['Session'](*arguments)",
            given,
        )

    def setup(self, worker: Any) -> None:
        self.lock = threading.Lock()
        self.folder = tempfile.mkdtemp(prefix="mutascope-", dir=worker.local_directory)
        self.server: subprocess.Popen[str] | None = None
        self.refusal: Refusal | None = None
        self.starter = threading.Thread(target=self.start, args=[worker.state.nthreads], daemon=True)
        self.starter.start()

    def start(self, jobs: int) -> None:
        if self.order["address"] == "local":
            program, python = self.order["program"], self.order["python"]
        else:
            folders = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
            program = dask.config.get(
                "mutascope.program", shutil.which("mutascope", path=folders) or "mutascope"
            )
            python = dask.config.get("mutascope.python", sys.executable)
        try:
            if self.order["address"] != "local" and (
                found := differences(self.environment, describe(program, python))
            ):
                raise Refusal("\n  ".join(["its environment is not the client's:", *found]))
        except Refusal as refusal:
            self.refusal = refusal
            return
        root = os.path.join(self.folder, "source", self.order["place"])
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            # A cluster runs whatever its client sends, so there is nothing to guard here.
            os.makedirs(root)
            archive.extraction_filter = lambda member, _: member
            archive.extractall(root)
        if os.sep in self.order["place"]:
            # What lies above the root belongs with it only in a repository.
            os.mkdir(os.path.join(self.folder, "source", self.order["place"].split(os.sep)[0], ".git"))
        with open(os.path.join(self.folder, "log"), "w") as log:
            pipes: Message = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            self.server = subprocess.Popen([program, "serve"], cwd=root, encoding="utf-8", **pipes)
        opening = self.order["opening"]
        self.send(opening | {"settings": opening["settings"] | {"python": python, "jobs": jobs}})

    def send(self, message: Message) -> None:
        assert self.server and self.server.stdin
        with suppress(OSError):
            print(json.dumps(message), file=self.server.stdin, flush=True)

    def judge(self, batch: Message, jobs: int) -> Message:
        self.starter.join()
        with self.lock:
            if self.server and self.server.poll() is not None:
                self.start(jobs)
            if self.refusal:
                raise self.refusal
            began = time.monotonic()
            self.send(batch)
            assert self.server and self.server.stdout
            if (line := self.server.stdout.readline()).endswith("\n"):
                return dict(json.loads(line), seconds=time.monotonic() - began)
            if self.server.wait() in (2, 3, 4):
                with open(os.path.join(self.folder, "log"), errors="replace") as log:
                    self.refusal = Refusal(log.read().strip().removeprefix("error: "))
                raise self.refusal
            raise ChildProcessError("mutascope was killed")

    def answer(self, batch: str) -> Message:
        worker = get_worker()
        try:
            return self.judge(json.loads(batch), worker.state.nthreads)
        except Refusal as refusal:
            return {
                "is": "refused",
                "status": 3,
                "text": f"the worker {worker.address} is refused: {refusal}",
            }

    def teardown(self, worker: Any) -> None:
        self.starter.join()
        if self.server:
            self.server.terminate()
            self.server.wait()
        shutil.rmtree(self.folder, ignore_errors=True)


class Bridge:
    def __init__(self) -> None:
        self.orders, self.answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        # What Dask prints goes to the log.
        os.dup2(2, 1)
        #: Orders, finished futures, and None when mutascope has gone.
        self.events: queue.Queue[Any] = queue.Queue()
        self.name = f"mutascope-{uuid.uuid4()}"
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        with suppress(OSError):
            for line in self.orders:
                self.events.put(json.loads(line))
        self.events.put(None)

    def answer(self, message: Message) -> None:
        with suppress(OSError):
            self.answers.write(f"{json.dumps(message)}\n".encode())
            self.answers.flush()

    def serve(self, undo: ExitStack) -> None:
        order = self.events.get()
        address = order["address"]
        if address == "local":
            size = {"n_workers": 1, "threads_per_worker": order["jobs"], "processes": False}
            address = undo.enter_context(
                LocalCluster(**size, dashboard_address=None, local_directory=os.getcwd())
            )
        try:
            client = undo.enter_context(Client(address))
        except (OSError, ValueError, TypeError) as error:
            text = (
                f"cannot reach a Dask scheduler at {address}: {error}; check the address and Dask's settings"
            )
            self.answer({"is": "refused", "status": 2, "text": text})
            return
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
            for name in order.pop("tree"):
                tar.add(os.path.join(order["root"], name), name, recursive=False)
        environment = describe(order["program"], order["python"])
        client.register_plugin(Session(order, archive.getvalue(), environment), name=self.name)
        undo.callback(client.unregister_worker_plugin, self.name)
        while (wanted := self.events.get()) and self.judge_all(
            client, deque(wanted["mutants"]), set(wanted["flaky"])
        ):
            self.answer({"is": "done"})

    def judge_all(self, client: Client, mutants: deque[str], flaky: set[str]) -> bool:
        """False if the run is over before its end."""
        running: dict[Future[Message], tuple[list[str], int]] = {}
        size, threads, is_waiting = FIRST_BATCH, [], False

        def submit(batch: list[str], losses: int) -> None:
            order = json.dumps({"mutants": batch, "flaky": sorted(flaky)})
            call = f"__import__('distributed').get_worker().plugins[{self.name!r}].answer({order!r})"
            future: Future[Message] = client.submit(eval, call, key=f"mutascope-{uuid.uuid4()}")
            running[future] = batch, losses
            future.add_done_callback(self.events.put)

        while mutants or running:
            threads = list(client.nthreads().values())
            if not threads and not is_waiting:
                self.answer({"is": "note", "text": "Waiting for a worker to join the cluster"})
            is_waiting = not threads
            # One batch waits behind each that runs, so that no worker is idle while a message travels.
            while mutants and len(running) < sum(count + 1 for count in threads):
                share = len(mutants) // (BATCHES_LEFT_PER_WORKER * len(threads))
                count = min(len(mutants), max(2 * max(threads), min(size, share)))
                submit([mutants.popleft() for _ in range(count)], 0)
            try:
                future = self.events.get(timeout=1)
            except queue.Empty:
                continue
            if future is None:
                client.cancel(list(running))
                return False
            batch, losses = running.pop(future)
            try:
                answer = future.result()
            except (KilledWorker, ChildProcessError) as error:
                if losses < MOST_LOSSES:
                    submit(batch, losses + 1)
                    continue
                answer = {"is": "refused", "status": 3, "text": f"workers keep dying on {batch}: {error}"}
            self.answer(answer)
            if answer["is"] == "refused":
                return False
            flaky.update(answer["flaky"])
            size = min(4 * size, int(len(batch) * BATCH_SECONDS / max(answer["seconds"], 0.001)))
        return True


if __name__ == "__main__":
    bridge = Bridge()
    with ExitStack() as stack:
        bridge.serve(stack)
    os._exit(0)
