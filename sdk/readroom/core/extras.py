"""Lists the optional parts of readroom, and says how to install one that is missing."""

from importlib.util import find_spec

from readroom.core.errors import MissingExtra

MODULES = {
    "echo": ("pywebrtc_audio",),
    "language": ("llama_cpp", "gguf"),
    "mot": ("motmetrics",),
    "train": ("torch", "scipy"),
    "parquet": ("pyarrow",),
    "pipecat": ("pipecat",),
    "ray": ("ray",),
    "ros": ("rosbags",),
    "tensorrt": ("tensorrt",),
}
"""The modules that each extra brings, by the extra's name in pyproject.toml."""


def has(extra: str) -> bool:
    """Returns whether an extra is installed, without importing it."""
    return all(map(find_spec, MODULES[extra]))


def require(extra: str, purpose: str) -> None:
    """Raises `MissingExtra` unless the extra is installed. `purpose` begins the message, as in "training"."""
    if not has(extra):
        raise MissingExtra(
            f'{purpose} needs the {extra} extra. In a checkout of readroom, run `pip install ".[{extra}]"`.'
        )
