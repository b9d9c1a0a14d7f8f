"""The optional parts of readroom, and what to say when one is missing."""

from importlib.util import find_spec

from readroom.core.errors import MissingExtra

MODULES = {
    "echo": ("pywebrtc_audio",),
    "language": ("llama_cpp", "gguf"),
    "train": ("torch", "scipy"),
    "parquet": ("pyarrow",),
    "pipecat": ("pipecat",),
    "ray": ("ray",),
    "ros": ("rosbags",),
    "tensorrt": ("tensorrt",),
}


def has(extra: str) -> bool:
    return all(map(find_spec, MODULES[extra]))


def require(extra: str, purpose: str) -> None:
    if not has(extra):
        raise MissingExtra(
            f'{purpose} needs the {extra} extra. In a checkout of readroom, run `pip install ".[{extra}]"`.'
        )
