"""Writes a room's figures in Prometheus's text format."""

from collections.abc import Mapping

from readroom.web.status import SENSORS, RoomStatus

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
LABEL_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def metrics_text(status: RoomStatus) -> str:
    """Returns the body of `/metrics`."""
    health = status.health()
    people = status.served_people()
    stats = health["stats"]
    devices = health["devices"]
    devices_up = {name: int(devices[name] == "connected") for name in SENSORS if name in devices}
    latencies_ms = {name: stats[f"latency_{name}_ms"] for name in ("p50", "p95")}
    latencies_s = {name: round(ms / 1000, 6) for name, ms in latencies_ms.items() if ms is not None}
    families = [
        _family("healthy", "1 while /health answers 200.", int(health["healthy"])),
        _family("paused", "1 while the room is paused.", int(health["paused"])),
        _family("device_up", "1 while the device is connected.", devices_up, by="device"),
        _family("people", "People who are followed.", len(people)),
        _family("untracked_people", "People who are seen, but not followed.", people.untracked),
        _family("frames_total", "Frames perceived.", stats["frames"]),
        _family("frames_per_second", "Over the last five seconds.", stats["fps"]),
        _family("latency_seconds", "From a frame's arrival to its events, lately.", latencies_s, by="percentile"),
        _family("effort", "1 for the governor's level.", {stats["effort"]: 1}, by="level"),
        _family("events_total", "Starts and instants.", status.feed.counts(), by="type"),
        _family("dropped_total", "Lost to overload, a stray stamp or a full disk.", health["dropped"], by="what"),
        _family("clients", "Clients of the stream and the dashboard.", status.clients["connected"]),
        _family("clients_dropped_total", "Clients that were too slow.", status.clients["dropped"]),
    ]
    return "".join(families)


def _family(name: str, meaning: str, values: float | Mapping[str, float], by: str = "") -> str:
    """Returns one metric with its help and type lines. A mapping gives a sample for each value of the label `by`."""
    if isinstance(values, Mapping):
        samples = sorted(f'{{{by}="{key.translate(LABEL_ESCAPES)}"}} {value}' for key, value in values.items())
    else:
        samples = [f" {values}"]
    kind = "counter" if name.endswith("_total") else "gauge"
    heading = f"# HELP readroom_{name} {meaning}\n# TYPE readroom_{name} {kind}\n"
    return heading + "".join(f"readroom_{name}{sample}\n" for sample in samples)
