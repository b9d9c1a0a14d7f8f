"""A room's figures in Prometheus's text format."""

from collections.abc import Mapping

from readroom.web.status import SENSORS, Status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
LABEL_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(status: Status) -> str:
    health, people = status.health(), status.room.people
    stats, devices = health["stats"], health["devices"]
    up = {name: int(devices[name] == "connected") for name in SENSORS if name in devices}
    latencies = {name: stats[f"latency_{name}_ms"] for name in ("p50", "p95")}
    seconds = {name: round(ms / 1000, 6) for name, ms in latencies.items() if ms is not None}
    return "".join(
        [
            _one("healthy", "1 while /health answers 200.", int(health["healthy"])),
            _each("device_up", "1 while the device is connected.", "device", up),
            _one("people", "People who are followed.", len(people)),
            _one("untracked_people", "People who are noticed, but beyond max_people.", people.untracked),
            _one("frames_total", "Frames perceived.", stats["frames"]),
            _one("frames_per_second", "Over the last five seconds.", stats["fps"]),
            _each("latency_seconds", "From a frame's arrival to its events, lately.", "percentile", seconds),
            _each("effort", "1 for the governor's level.", "level", {stats["effort"]: 1}),
            _each("events_total", "Starts and instants.", "type", status.feed.counts()),
            _each("dropped_total", "Lost to overload, or to a stray stamp.", "what", health["dropped"]),
            _one("clients", "Clients of the stream and the dashboard.", status.clients["connected"]),
            _one("clients_dropped_total", "Clients that were too slow.", status.clients["dropped"]),
        ]
    )


def _one(name: str, meaning: str, value: float) -> str:
    return f"{_heading(name, meaning)}readroom_{name} {value}\n"


def _each(name: str, meaning: str, label: str, values: Mapping[str, float]) -> str:
    lines = (f'readroom_{name}{{{label}="{key.translate(LABEL_ESCAPES)}"}} {value}\n' for key, value in values.items())
    return _heading(name, meaning) + "".join(sorted(lines))


def _heading(name: str, meaning: str) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    return f"# HELP readroom_{name} {meaning}\n# TYPE readroom_{name} {kind}\n"
