"""Has Django's runner run the tests itself, whatever `--parallel` says, so that each can be followed."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

RUNNER = "django.test.runner"


class SerialDjango:
    """It waits for the runner's import, since Django can't be imported before the script has set it up."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != RUNNER:
            return None
        sys.meta_path.remove(self)
        spec = find_spec(name)
        if spec and (loader := spec.loader):
            load = loader.exec_module

            def load_and_change(module: ModuleType) -> None:
                load(module)
                keep_serial(module.DiscoverRunner)

            vars(loader).update(exec_module=load_and_change)
        return spec


def keep_serial(runner: Any) -> None:
    runner.parallel = property(lambda _: 0, lambda _, __: None)


def install() -> None:
    sys.meta_path.insert(0, SerialDjango())
