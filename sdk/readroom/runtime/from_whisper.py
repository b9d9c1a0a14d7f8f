"""Builds ONNX graphs of Whisper from its safetensors: the voice encoder, and the two halves of the transcriber."""

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto
from safetensors.numpy import load_file

from readroom.core.numeric import Floats
from readroom.runtime.graph import Graph, Operand, ints
from readroom.runtime.quantize import round_weights

BANDS = 80
HEAD_WIDTH = 64  # in every size of Whisper
TINY_WIDTH = 384
TINY_LAYERS = 4
# These permute steps x heads x width.
KEY_AXES = [1, 2, 0]
VALUE_AXES = [1, 0, 2]
Shapes = dict[str, list[int | str]]


def encoder(path: Path) -> onnx.ModelProto:
    """Returns Whisper tiny's encoder, from `mel` (an even number of frames x 80) to `states`.

    The states are what enters the first layer, and what leaves each.
    """
    whisper = _Whisper(_encoder_weights(path))
    whisper.graph.add("Concat", *whisper.encode(), axis=0, out="states")
    return whisper.graph.finish({"mel": ["frames", BANDS]}, {"states": [TINY_LAYERS + 1, "steps", TINY_WIDTH]})


def audio(path: Path) -> onnx.ModelProto:
    """Returns the encoder of any size, from `mel` to the keys and values that each layer of the decoder attends to."""
    whisper, outputs = _Whisper(_all_weights(path)), Shapes()
    x = whisper.norm(whisper.graph.add("Squeeze", whisper.encode()[-1], ints(0)), "encoder.layer_norm")
    for index in range(whisper.layers):
        name = f"decoder.layers.{index}.encoder_attn"
        whisper.heads(x, f"{name}.k_proj", KEY_AXES, out=f"heard_keys{index}")
        whisper.heads(x, f"{name}.v_proj", VALUE_AXES, out=f"heard_values{index}")
        outputs |= whisper.attention_shapes("heard", index, "steps")
    return whisper.graph.finish({"mel": ["frames", BANDS]}, outputs)


def decoder(path: Path) -> onnx.ModelProto:
    """Returns one step of the decoder.

    It takes a token, what `audio` gave and the past keys and values. It gives the logits and the longer past.
    """
    whisper = _Whisper(_all_weights(path))
    add = whisper.graph.add
    table, scale = round_weights(whisper.weights["decoder.embed_tokens.weight"], axis=0)
    token, position = add("Cast", "token", to=TensorProto.INT64), add("Shape", "past_keys0", start=2)
    x = add("Mul", add("Cast", add("Gather", table, token), to=TensorProto.FLOAT), add("Gather", scale, token))
    x = add("Add", x, add("Gather", whisper.weights["decoder.embed_positions.weight"], position))
    heard, past, longer = Shapes(), Shapes(), Shapes()
    for index in range(whisper.layers):
        layer = f"decoder.layers.{index}"
        y = whisper.norm(x, f"{layer}.self_attn_layer_norm")
        key = whisper.heads(y, f"{layer}.self_attn.k_proj", KEY_AXES)
        value = whisper.heads(y, f"{layer}.self_attn.v_proj", VALUE_AXES)
        keys = add("Concat", f"past_keys{index}", key, axis=2, out=f"next_keys{index}")
        values = add("Concat", f"past_values{index}", value, axis=1, out=f"next_values{index}")
        x = add("Add", x, whisper.attend(y, f"{layer}.self_attn", keys, values))
        y = whisper.norm(x, f"{layer}.encoder_attn_layer_norm")
        x = add("Add", x, whisper.attend(y, f"{layer}.encoder_attn", f"heard_keys{index}", f"heard_values{index}"))
        x = whisper.feed_forward(x, layer)
        heard |= whisper.attention_shapes("heard", index, "steps")
        past |= whisper.attention_shapes("past", index, "tokens")
        longer |= whisper.attention_shapes("next", index, "more_tokens")
    add("MatMul", whisper.norm(x, "decoder.layer_norm"), whisper.weights["decoder.embed_tokens.weight"].T, out="logits")
    return whisper.graph.finish({"token": [1]} | heard | past, {"logits": [1, len(table)]} | longer)


def _all_weights(path: Path) -> dict[str, Floats]:
    return {name.removeprefix("model."): values for name, values in load_file(path).items()}


def _encoder_weights(path: Path) -> dict[str, Floats]:
    """Returns the weights of Whisper tiny's encoder, by their known shapes.

    They end the file, in the order of their names, so `path` may hold only that end, with no header.
    """
    shapes: dict[str, tuple[int, ...]] = {"conv1": (TINY_WIDTH, BANDS, 3), "conv2": (TINY_WIDTH, TINY_WIDTH, 3)}
    shapes |= {"embed_positions": (1500, TINY_WIDTH), "layer_norm": (TINY_WIDTH,)}
    for layer in (f"layers.{index}" for index in range(TINY_LAYERS)):
        shapes |= {f"{layer}.fc1": (4 * TINY_WIDTH, TINY_WIDTH), f"{layer}.fc2": (TINY_WIDTH, 4 * TINY_WIDTH)}
        shapes |= {f"{layer}.{name}_layer_norm": (TINY_WIDTH,) for name in ("final", "self_attn")}
        shapes |= {f"{layer}.self_attn.{name}_proj": (TINY_WIDTH, TINY_WIDTH) for name in ("k", "out", "q", "v")}
    biases = {f"{name}.bias": shape[:1] for name, shape in shapes.items() if not name.endswith(("k_proj", "positions"))}
    tensors = sorted(({f"{name}.weight": shape for name, shape in shapes.items()} | biases).items())
    ends = np.cumsum([math.prod(shape) for _, shape in tensors])
    parts = np.split(np.fromfile(path, "<f4", offset=path.stat().st_size - 4 * int(ends[-1])), ends[:-1])
    return {f"encoder.{name}": part.reshape(shape) for (name, shape), part in zip(tensors, parts)}


class _Whisper:
    """Adds Whisper's layers to a graph. The model's size is read from its weights."""

    def __init__(self, weights: dict[str, Floats]) -> None:
        self.weights, self.graph = weights, Graph()
        self._add = self.graph.add
        self.layers = sum(name.startswith("encoder.") and name.endswith(".fc1.weight") for name in weights)
        self._head_count = len(weights["encoder.conv1.weight"]) // HEAD_WIDTH

    def attention_shapes(self, kind: str, index: int, length: str) -> Shapes:
        """Returns the names and shapes of one layer's keys and values."""
        return {
            f"{kind}_keys{index}": [self._head_count, HEAD_WIDTH, length],
            f"{kind}_values{index}": [self._head_count, length, HEAD_WIDTH],
        }

    def encode(self) -> list[Operand]:
        """Adds the encoder, and returns what enters its first layer and what leaves each."""
        add = self._add
        x = self._convolve(self._convolve("mel", "encoder.conv1", 1), "encoder.conv2", 2)
        states: list[Operand] = [add("Unsqueeze", x, ints(0))]
        positions = self.weights["encoder.embed_positions.weight"]
        x = add("Add", x, add("Slice", positions, ints(0), add("Shape", x, end=1), ints(0)))
        for layer in (f"encoder.layers.{index}" for index in range(self.layers)):
            x = add("Add", x, self.attend(self.norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn"))
            x = self.feed_forward(x, layer)
            states.append(add("Unsqueeze", x, ints(0)))
        return states

    def norm(self, x: str, name: str) -> str:
        return self._add("LayerNormalization", x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def heads(self, x: str, name: str, order: list[int], out: str | None = None) -> str:
        """Adds a projection, split into attention heads and with its axes in that order."""
        split = self._add("Reshape", self._linear(x, name), ints(0, self._head_count, -1))
        return self._add("Transpose", split, perm=order, out=out)

    def attend(self, x: str, name: str, keys: str | None = None, values: str | None = None) -> str:
        """Adds an attention block over these keys and values, or by default over those of `x` itself."""
        add, queries = self._add, self.heads(x, f"{name}.q_proj", VALUE_AXES)
        keys = keys or self.heads(x, f"{name}.k_proj", KEY_AXES)
        values = values or self.heads(x, f"{name}.v_proj", VALUE_AXES)
        shares = add("Softmax", add("Mul", add("MatMul", queries, keys), np.array(HEAD_WIDTH**-0.5)))
        mixed = add("Transpose", add("MatMul", shares, values), perm=VALUE_AXES)
        return self._linear(add("Reshape", mixed, ints(0, -1)), f"{name}.out_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        wide = self._gelu(self._linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self._add("Add", x, self._linear(wide, f"{layer}.fc2"))

    def _linear(self, x: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"]
        y = self._add("MatMul", x, matrix.T.reshape(-1, len(matrix)))
        return self._add("Add", y, self.weights[f"{name}.bias"]) if f"{name}.bias" in self.weights else y

    def _convolve(self, x: str, name: str, stride: int) -> str:
        # As a product with three shifted copies, which has a fast int8 kernel and keeps time as the first axis.
        padded = self._add("Pad", x, ints(1, 0, 1, 0))
        spans = [(0, -2), (1, -1), (2, 2**31)]
        taps = [self._add("Slice", padded, ints(start), ints(stop), ints(0), ints(stride)) for start, stop in spans]
        return self._gelu(self._linear(self._add("Concat", *taps, axis=1), name))

    def _gelu(self, x: str) -> str:
        gate = self._add("Add", self._add("Erf", self._add("Div", x, np.array(np.sqrt(2)))), np.array(1.0))
        return self._add("Mul", self._add("Mul", x, gate), np.array(0.5))
