"""Checks that the networks which a room needs are in the store, and where they can run."""

import os
import re
from collections.abc import Iterator

import onnxruntime

from readroom.core import extras
from readroom.core.errors import ModelError
from readroom.core.options import Options
from readroom.diagnostics.doctor import Diagnosis, packages
from readroom.engine.models import real_time_networks
from readroom.engine.plan import Plan
from readroom.language.transcriber import network_names
from readroom.runtime import engines, processor, providers
from readroom.runtime.manifest import Form, sources
from readroom.runtime.networks import Networks, gpu_form
from readroom.runtime.store import Store, forms

BACKBONES = {"minilm": "sentence_encoder", "llm": "language_model"}


def needed(plan: Plan) -> list[str]:
    """Returns the names of the networks that a room with this plan loads."""
    names = real_time_networks(plan)
    if plan.transcribes:
        names += network_names(plan.options.transcriber)
    if plan.uses_shipped_adapter:
        names += BACKBONES.values()
    if plan.adapter:
        names += [BACKBONES[name] for name in plan.adapter.inputs.backbones]
    return list(dict.fromkeys(names))


def check_store(options: Options) -> Iterator[Diagnosis]:
    """Yields findings on the networks that these options need. One that can be done without is only a warning."""
    plan, store = Plan.of(options), Store()
    if plan.reads_emotion:
        plan.load_emotion_model()
    names = needed(plan)
    if "language_model" in names:
        extras.require("language", "reading words for behavior")
    states = {name: {store.state(name, *each) for each in _files(name, options)} for name in names}
    pull = "readroom models pull"
    if any(sources()[name].on_request for name in names):
        pull += f" --transcriber {options.transcriber}"
    fix = (
        f"Run `{pull}`. For a device with no network, run `{pull} --to DIR` elsewhere, copy the folder, "
        "and set READROOM_MODELS to it."
    )
    if damaged := [name for name in names if "damaged" in states[name]]:
        yield Diagnosis("models", "problem", f"damaged in {store.folder}: {', '.join(damaged)}", fix)
    if missing := [name for name in names if "missing" in states[name]]:
        detail = f"missing in {store.folder}: {', '.join(missing)}"
        consequences = [consequence for name in missing if (consequence := sources()[name].without)]
        if len(consequences) == len(missing):
            yield Diagnosis("models", "warning", f"{detail}; so {'; '.join(consequences)}", fix)
        else:
            yield Diagnosis("models", "problem", detail, fix)
    if all(each <= {"ready"} for each in states.values()):
        yield Diagnosis("models", "ok", f"all {len(names)} networks that these settings need are in {store.folder}")
    if options.device == "tensorrt" and providers.works("tensorrt"):
        form = gpu_form(options.precision)
        if bad := [name for name in names if forms(name, True) and not engines.path(store, name, form).exists()]:
            detail = f"the first start will take minutes to build engines for {', '.join(bad)}"
            yield Diagnosis("models", "warning", detail, "Run `readroom models build`.")


def _files(name: str, options: Options) -> list[tuple[Form, bool]]:
    """Returns each form of a network that would be opened, paired with whether it is the one for a GPU."""
    if options.device in ("cuda", "tensorrt") and forms(name, gpu=True):
        return [(gpu_form(options.precision), True)]
    if len(forms(name)) == 1:
        return [(forms(name)[0], False)]
    if options.precision != "auto":
        return [(options.precision, False)]
    settled = Networks().settled_form(name)
    return [(form, False) for form in forms(name) if settled in (None, form)]


def check_providers(options: Options) -> Iterator[Diagnosis]:
    """Yields a finding that says where the networks will run, and why not on a GPU that is there."""
    cpu = f"{processor.name()}, {os.cpu_count()} cores"
    if options.device == "cpu":
        yield Diagnosis("provider", "ok", f"the CPU, as asked: {cpu}")
        return
    provider: providers.Provider = "cuda" if options.device == "auto" else options.device
    reason = _driver_too_old(provider) or providers.why_not(provider)
    if reason is None:
        yield Diagnosis("provider", "ok", f"{provider} on {providers.gpu().name}")
    elif options.device != "auto":
        yield Diagnosis("provider", "problem", f'device "{provider}" can\'t be used', reason)
    else:
        try:
            yield Diagnosis("provider", "warning", f"{providers.gpu().name} is there, but the CPU will be used", reason)
        except ModelError:
            yield Diagnosis("provider", "ok", f"the CPU, as there is no NVIDIA GPU: {cpu}")


def _driver_too_old(provider: providers.Provider) -> str | None:
    """Returns the cause and its fix if a package was built for a later major release of CUDA than the driver's."""
    try:
        served = providers.gpu().cuda
    except ModelError:
        return None
    linked = re.findall(r"libcudart\.so\.(\d+)", " ".join(providers.linked_libraries(provider)))
    stated = re.findall(r"^\d+", getattr(onnxruntime, "cuda_version", None) or "")  # from 1.21 on, on Windows too
    built_for = {f"onnxruntime {onnxruntime.__version__}": linked or stated}
    if provider == "tensorrt":
        built_for["tensorrt"] = re.findall(r"\btensorrt-cu(\d+)-libs", " ".join(packages.installed()))
    for name, majors in built_for.items():
        if majors and (major := max(map(int, majors))) > float(served):
            return (
                f"{name} is built for CUDA {major}, but the driver serves only CUDA {served}. "
                f"Upgrade the driver, or install the builds for CUDA {served.partition('.')[0]}. {providers.SEE_MANUAL}"
            )
    return None
