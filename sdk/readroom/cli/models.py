"""List the networks, fetch and compile them all, or build their TensorRT engines."""

import json
from argparse import ArgumentParser, Namespace
from typing import get_args

from tqdm import tqdm

from readroom.core import extras
from readroom.core.errors import ModelError
from readroom.core.options import Precision
from readroom.runtime import engines, providers
from readroom.runtime.manifest import sources
from readroom.runtime.networks import gpu_form
from readroom.runtime.session import Network
from readroom.runtime.store import Store, forms


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=["list", "pull", "build"], default="list", help="pull and build also repair")
    add("--to", metavar="DIR", help="this folder, for READROOM_MODELS on a device with no network")
    add("--gpu", action="store_true", help="pull the graphs for a GPU too, though this machine has none")
    add(
        "--precision", choices=get_args(Precision), default="auto", help="of the engines to build (auto, which is fp16)"
    )


def run(arguments: Namespace) -> None:
    store = Store(arguments.to)
    if arguments.action == "build":
        return _build(store, arguments.precision, arguments.json)
    if arguments.action == "pull":
        _pull(store, arguments.gpu or providers.works("cuda"))
    _list(store, arguments.json)


def _pull(store: Store, for_gpu: bool) -> None:
    names = [name for name, source in sources().items() if source.kind != "gguf" or extras.has("language")]
    wanted = [(name, form, False) for name in names for form in forms(name)]
    for name in names:
        on_gpu = forms(name, gpu=True)
        wanted += [(name, form, True) for form in on_gpu if for_gpu or store.state(name, form, True) == "damaged"]
    for name, form, gpu in tqdm(wanted, desc="compiling", unit="network", disable=None, leave=False):
        store.pull(name, form, gpu)


def _build(store: Store, precision: Precision, as_json: bool) -> None:
    extras.require("tensorrt", "building engines")
    providers.require("tensorrt")
    form, built = gpu_form(precision), {}
    names = [name for name in sources() if forms(name, gpu=True)]
    for name in tqdm(names, desc="building", unit="engine", disable=None, leave=False):
        built[name] = engines.build(store, name, form)
        try:  # or `auto` would pass over it without a word
            network = Network(engines.load(store, name, form), "tensorrt")
            network(*network.example_inputs())
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise ModelError(f"ONNX Runtime can't run {built[name]}: {error}") from error
    gpu, version = providers.gpu().name, providers.tensorrt_version()
    if as_json:
        files = {name: str(path) for name, path in built.items()}
        print(json.dumps({"gpu": gpu, "tensorrt": version, "precision": form, "engines": files}))
    else:
        print(f"{len(built)} {form} engines for {gpu} and TensorRT {version} are in {store.folder / 'engines'}")


def _list(store: Store, as_json: bool) -> None:
    states = {name: {form: store.state(name, form) for form in forms(name)} for name in sources()}
    on_gpu = {name: {form: store.state(name, form, gpu=True) for form in forms(name, gpu=True)} for name in sources()}
    if as_json:
        networks = [
            {"name": name, "source": source.origin, "licence": source.licence, "sha256": source.sha256}
            | {"forms": states[name], "gpu_forms": on_gpu[name]}
            for name, source in sources().items()
        ]
        print(json.dumps({"folder": str(store.folder), "networks": networks}))
        return
    line = "{:<16} {:<8} {:<8} {:<15} {:<11} {}".format
    print(line("network", "fp32", "int8", "for a GPU", "licence", "source"))
    for name, source in sources().items():
        ready = " ".join(form for form, state in on_gpu[name].items() if state == "ready") or "missing"
        cpu = [states[name].get(form, "-") for form in ("fp32", "int8")]  # type: ignore[call-overload]
        print(line(name, *cpu, ready if on_gpu[name] else "-", source.licence, source.origin))
    print(f"in {store.folder}")
