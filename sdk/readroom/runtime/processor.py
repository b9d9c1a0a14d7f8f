"""Says what kind of processor this is."""

import platform
from contextlib import suppress
from functools import cache
from pathlib import Path


def name() -> str:
    """Returns the processor's model, or the best that the system can say of it."""
    facts = _cpuinfo()
    return facts.get("model name") or facts.get("CPU part") or platform.processor() or platform.machine()


def may_saturate_int8() -> bool:
    """Returns whether this is an x86 without VNNI, which adds pairs of 8-bit products in 16 bits that can overflow."""
    return platform.machine().lower() in ("x86_64", "amd64") and "vnni" not in _cpuinfo().get("flags", "")


@cache
def _cpuinfo() -> dict[str, str]:
    with suppress(OSError):
        lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
        return {key.strip(): value.strip() for key, _, value in lines}
    return {}
