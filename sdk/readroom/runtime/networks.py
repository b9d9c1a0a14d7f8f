"""Loads networks by name, each on the provider and at the precision that suit this device."""

import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import onnxruntime
from filelock import FileLock
from platformdirs import user_cache_path

from readroom.core.errors import InputError, ModelError
from readroom.core.files import write_whole
from readroom.core.options import Device, Precision
from readroom.runtime import engines, manifest, processor, providers
from readroom.runtime.manifest import Form
from readroom.runtime.native import NativeNetwork, Program
from readroom.runtime.providers import Provider
from readroom.runtime.session import Network, Runs
from readroom.runtime.store import Store, forms

MAX_INT8_ERROR = 0.02  # against float, as each network's calibration measures it
MIN_INT8_SPEED_UP = 1.15  # a smaller gain is within the noise of timing, and not worth any error
log = logging.getLogger("readroom")


def gpu_form(precision: Precision) -> Form:
    return "fp16" if precision == "auto" else precision


def _form_for(int8_speed_up: float) -> Form:
    return "int8" if int8_speed_up >= MIN_INT8_SPEED_UP else "fp32"


class Networks:
    """Each network is loaded when it is first asked for, and kept."""

    def __init__(
        self, precision: Precision = "auto", exceptions: Mapping[str, Form] | None = None, device: Device = "cpu"
    ) -> None:
        self.precision = precision
        self.store = Store()
        self._exceptions = exceptions or {}
        self._loaded: dict[str, Runs] = {}
        self._lacking: set[str] = set()
        self._device = device
        if device == "cuda" and precision == "int8":
            raise InputError('device "cuda" has no int8 convolutions: use device "tensorrt", or another precision')
        if device != "auto":
            providers.require(device)

    def __getitem__(self, name: str) -> Runs:
        if name not in self._loaded:
            self._loaded[name] = self._load_on_gpu(name) or self._load_on_cpu(name, self._cpu_form(name))
        return self._loaded[name]

    def optional(self, name: str) -> Runs | None:
        """Returns a network, or None if it can be done without and the store neither has it nor can get it.

        The first None for a network comes with a warning that says what the user loses.
        """
        consequence = manifest.sources()[name].without
        if name in self._lacking:
            return None
        if consequence is None or name in self._loaded or self.store.try_to_get(name):
            return self[name]
        self._lacking.add(name)
        what = name.replace("_", " ")
        log.warning("%s has no %s, so %s. Run `readroom models pull`.", self.store.folder, what, consequence)
        return None

    @property
    def person_detector(self) -> Runs | None:
        """The network that finds people, or None if it can't be had."""
        return self.optional("person_detector")

    @property
    def turn_detector(self) -> Runs | None:
        """The network that hears the end of a turn, or None if it can't be had."""
        return self.optional("turn_detector")

    def companions(self, name: str) -> dict[str, str]:
        """The text of the files that came with a network, such as its vocabulary."""
        network = self[name]
        return network.companions if isinstance(network, Network) else {}

    def provider(self, name: str) -> Provider:
        """Where the network runs. If that may be a GPU, it is loaded to find out."""
        return self[name].provider if name in self._loaded or self._gpu_providers(name) else "cpu"

    def form(self, name: str) -> Form:
        return self._cpu_form(name) if self.provider(name) == "cpu" else gpu_form(self.precision)

    def _gpu_providers(self, name: str) -> list[Provider]:
        """Those to try, in order. `auto` never waits for an engine to be built."""
        if self._device == "cpu" or not forms(name, gpu=True):
            return []
        if self._device != "auto":
            return [self._device]
        found: list[Provider] = []
        form = gpu_form(self.precision)
        if providers.works("tensorrt") and engines.path(self.store, name, form).exists():
            found.append("tensorrt")
        if form != "int8" and providers.works("cuda") and not self._was_pulled_for_cpu(name, form):
            found.append("cuda")
        return found

    def _was_pulled_for_cpu(self, name: str, form: Form) -> bool:
        """A store that was copied without its originals is on a device with no network, which must not try to fetch."""
        can_compile = self.store.can_build(name) or self.store.path(name, form, gpu=True).exists()
        return not can_compile and self.store.path(name, "fp32").exists()

    def _load_on_gpu(self, name: str) -> Network | None:
        form = gpu_form(self.precision)
        for provider in self._gpu_providers(name):
            try:
                is_engine = provider == "tensorrt"
                graph = engines.load(self.store, name, form) if is_engine else self.store.load(name, form, gpu=True)
                network = Network(graph, provider)
                network(*network.example_inputs())  # cuDNN is not loaded, nor memory taken, until the first call
                return network
            except Exception as error:  # ONNX Runtime's errors share no narrower class
                if self._device != "auto":
                    raise ModelError(f'{name} can\'t run on device "{provider}": {error}') from error
                log.info("%s can't run on %s: %s", name, provider, error)
        return None

    def _load_on_cpu(self, name: str, form: Form) -> Runs:
        content = self.store.load(name, form)
        return NativeNetwork(Program.from_bytes(content)) if self.store.is_native(name, form) else Network(content)

    def _cpu_form(self, name: str) -> Form:
        if len(forms(name)) == 1:
            return forms(name)[0]
        if self.precision != "auto":
            return self._exceptions.get(name, self.precision)
        return self.settled_form(name) or _form_for(self._cached_speed_up(name))

    def settled_form(self, name: str) -> Form | None:
        """What `auto` takes on the CPU, or None if both forms must first be timed."""
        calibration = manifest.calibration(name)
        if calibration is None or calibration.error > MAX_INT8_ERROR:
            return "fp32"
        if manifest.sources()[name].kind == "tflite" and self._lacks_program(name):
            return "fp32"
        path, key = self._speed_up_cache(name)
        with suppress(OSError, ValueError, KeyError):
            return _form_for(json.loads(path.read_text())[key])
        return None

    def _lacks_program(self, name: str) -> bool:
        """An earlier release's store has a much coarser int8, or only the float form, which is not worth a fetch."""
        if not self.store.is_native(name, "int8"):
            return True
        has_only_float = self.store.path(name, "fp32").exists() and not self.store.path(name, "int8").exists()
        return has_only_float and not self.store.can_build(name)

    def _speed_up_cache(self, name: str) -> tuple[Path, str]:
        """In the user's cache and not in the store, which may be read-only or copied from another device."""
        key = f"{processor.name()} / {onnxruntime.__version__} / {self.store.path(name, 'int8').name}"
        return user_cache_path("readroom") / "int8-speed-up.json", key

    def _cached_speed_up(self, name: str) -> float:
        path, key = self._speed_up_cache(name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                known = {}
                with suppress(FileNotFoundError, ValueError):
                    known = json.loads(path.read_text())
                if key not in known:
                    known[key] = self._speed_up(name)
                    write_whole(path, json.dumps(known, indent=1).encode())
                return known[key]
        except OSError as error:
            log.warning("can't remember the choice of precision in %s (%s); using fp32", path.parent, error.strerror)
            return 0.0

    def _speed_up(self, name: str) -> float:
        both = [self._load_on_cpu(name, form) for form in forms(name)]
        inputs = both[0].example_inputs()
        best_s = [float("inf")] * 2
        for _ in range(8):  # in turns, so that a busy moment slows both
            for index, network in enumerate(both):
                start = time.perf_counter()
                network(*inputs)
                best_s[index] = min(best_s[index], time.perf_counter() - start)
        return round(best_s[0] / best_s[1], 2)
