"""Measures each vision network's CPU time for one call, and its distance from this processor's peak."""

from functools import partial

from benchmarks.peers import cpu_s
from readroom._core import kernel_names, peak_rates
from readroom.runtime import manifest, processor
from readroom.runtime.native import Program
from readroom.runtime.networks import Networks
from readroom.runtime.store import Store
from testbed.shared_data import publish, table

ROUNDS = 100


def row(name: str, float_peak: float, int8_peak: float) -> list[str]:
    """Returns a network's row of the table. The peaks are in multiply-adds a second."""
    program, calibration = Program.from_bytes(Store().load(name, "int8")), manifest.calibration(name)
    assert calibration
    networks = Networks("fp32")[name], Networks("int8")[name]
    calls = [partial(network, *network.example_inputs()) for network in networks]
    float_s, int8_s = (min(each) for each in zip(*([cpu_s(call) for call in calls] for _ in range(ROUNDS))))
    count, share = program.multiply_adds, program.int8_share
    least_s = count * (share / int8_peak + (1 - share) / float_peak)
    times = f"{1000 * float_s:.2f}", f"{1000 * int8_s:.2f}"
    return [name, f"{share:.0%}", f"{calibration.error:.1%}", *times, f"{least_s / int8_s:.0%}"]


if __name__ == "__main__":
    peaks = peak_rates()
    header = ["Network", "Multiply-adds in int8", "Error", "fp32, ms", "int8, ms", "Of the peak"]
    names = [name for name, source in manifest.sources().items() if source.kind == "tflite"]
    rows, taken = [row(name, *peaks) for name in names], sum(Networks().form(name) == "int8" for name in names)
    where = f"On {processor.name()}, with {kernel_names()[0]}"
    peak = (
        f"whose peak is {peaks[0] / 1e9:.0f} billion multiply-adds a second in float and {peaks[1] / 1e9:.0f} in int8"
    )
    chosen = f"`auto` takes int8 for {taken} of the {len(names)}."
    publish("calls", f"{table(header, rows)}\n\n{where}, {peak}. {chosen}")
