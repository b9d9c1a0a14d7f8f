"""Measures start-up time and memory, which only a new process can show."""

import ctypes
import os
import pickle
import re
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from readroom.core.errors import ReadroomError
from readroom.room import Room
from readroom.sinks.attached import Step


def measure_fresh(path: str | os.PathLike[str], options: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    """Returns the time from starting Python to the first callback, and the peak memory, on a clip in real time."""
    request = pickle.dumps((os.fspath(path), dict(options), seconds))
    started = time.time()
    done = subprocess.run([sys.executable, "-m", __name__], input=request, capture_output=True)
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ReadroomError(f"the measurement of start-up failed: {last or f'status {done.returncode}'}")
    first, peak_mb = map(float, done.stdout.split()[-2:])
    return {"first_event_s": round(first - started, 2) if first else None, "peak_memory_mb": round(peak_mb)}


class _MemoryCounters(ctypes.Structure):
    """Mirrors Windows's PROCESS_MEMORY_COUNTERS."""

    _fields_ = (
        ("size", ctypes.c_uint32),
        ("page_faults", ctypes.c_uint32),
        ("peak_working_set", ctypes.c_size_t),
        ("others", ctypes.c_size_t * 7),
    )


def _peak_mb() -> float:
    with suppress(OSError):  # on Linux, getrusage would also count the parent
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
    if sys.platform == "win32":
        counters, this_process = _MemoryCounters(), ctypes.c_void_p(-1)
        ctypes.windll.psapi.GetProcessMemoryInfo(this_process, ctypes.byref(counters), ctypes.sizeof(counters))
        return counters.peak_working_set / 1e6
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _child() -> None:
    """Runs in the new process: replays the clip, and prints the time of the first event and the peak memory."""
    path, options, seconds = pickle.load(sys.stdin.buffer)
    times: list[float] = []

    def stop_in_time(step: Step) -> None:
        if step.item and step.item.t >= seconds:
            room.close()

    with Room(**options) as room:
        room.on()(lambda _: times.append(time.time()))
        room.attach(SimpleNamespace(step=stop_in_time, close=lambda: None))
        room.replay(path, realtime=True)
    print(times[0] if times else 0, _peak_mb())


if __name__ == "__main__":
    _child()
