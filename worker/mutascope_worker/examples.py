"""Changes what Hypothesis does around a test, where that only costs time or is upset by the probes."""

import sys
import warnings
from typing import Any


def adjust(function: Any, is_tracing: bool) -> None:
    """Only a person needs the smallest failing example, and probes make each one slower."""
    function = getattr(function, "__func__", function)
    if (own := getattr(function, "_hypothesis_internal_use_settings", None)) is None:
        return
    hypothesis = sys.modules["hypothesis"]
    phases = [it for it in own.phases if it.name not in ("shrink", "explain")]
    changes = {"deadline": None, "suppress_health_check": list(hypothesis.HealthCheck)} if is_tracing else {}
    function._hypothesis_internal_use_settings = hypothesis.settings(
        own, phases=phases, report_multiple_bugs=False, **changes
    )


def excuse_our_seed() -> None:
    """Hypothesis warns of a seed that it has no use for, as in CI, and warnings may be errors."""
    core: Any = sys.modules.get("hypothesis.core")
    if not (choose := getattr(core, "get_random_for_wrapped_test", None)):
        return

    def choose_quietly(*arguments: object, **options: object) -> object:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*--hypothesis-seed")
            return choose(*arguments, **options)

    core.get_random_for_wrapped_test = choose_quietly
