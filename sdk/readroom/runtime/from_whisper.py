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

BANDS, WIDTH, HEADS, LAYERS = 80, 384, 6, 4
HEAD_WIDTH = WIDTH // HEADS
ACROSS, ALONG = [1, 2, 0], [1, 0, 2]  # from steps x heads x width: the layout of keys, and that of values
Shapes = dict[str, list[int | str]]


def encoder(path: Path) -> onnx.ModelProto:
    """`mel` (an even number of frames x 80) to `states`: what enters the first layer, and what leaves each."""
    whisper = _Whisper(_encoder_weights(path))
    whisper.graph.add("Concat", *whisper.encode(), axis=0, out="states")
    return whisper.graph.finish({"mel": ["frames", BANDS]}, {"states": [LAYERS + 1, "steps", WIDTH]})


def audio(path: Path) -> onnx.ModelProto:
    """`mel` to the keys and values of the sound that each layer of the decoder attends to."""
    whisper, outputs = _Whisper(_all_weights(path)), Shapes()
    x = whisper.norm(whisper.graph.add("Squeeze", whisper.encode()[-1], ints(0)), "encoder.layer_norm")
    for index in range(LAYERS):
        name = f"decoder.layers.{index}.encoder_attn"
        whisper.heads(x, f"{name}.k_proj", ACROSS, out=f"heard_keys{index}")
        whisper.heads(x, f"{name}.v_proj", ALONG, out=f"heard_values{index}")
        outputs |= _attention_shapes("heard", index, "steps")
    return whisper.graph.finish({"mel": ["frames", BANDS]}, outputs)


def decoder(path: Path) -> onnx.ModelProto:
    """One step: a token, what `audio` gave and the past keys and values, to logits and the longer past."""
    whisper = _Whisper(_all_weights(path))
    add = whisper.graph.add
    table, scale = round_weights(whisper.weights["decoder.embed_tokens.weight"], axis=0)
    token, position = add("Cast", "token", to=TensorProto.INT64), add("Shape", "past_keys0", start=2)
    x = add("Mul", add("Cast", add("Gather", table, token), to=TensorProto.FLOAT), add("Gather", scale, token))
    x = add("Add", x, add("Gather", whisper.weights["decoder.embed_positions.weight"], position))
    heard, past, longer = Shapes(), Shapes(), Shapes()
    for index in range(LAYERS):
        layer = f"decoder.layers.{index}"
        y = whisper.norm(x, f"{layer}.self_attn_layer_norm")
        key, value = (whisper.heads(y, f"{layer}.self_attn.{n}_proj", o) for n, o in (("k", ACROSS), ("v", ALONG)))
        keys = add("Concat", f"past_keys{index}", key, axis=2, out=f"next_keys{index}")
        values = add("Concat", f"past_values{index}", value, axis=1, out=f"next_values{index}")
        x = add("Add", x, whisper.attend(y, f"{layer}.self_attn", keys, values))
        y = whisper.norm(x, f"{layer}.encoder_attn_layer_norm")
        x = add("Add", x, whisper.attend(y, f"{layer}.encoder_attn", f"heard_keys{index}", f"heard_values{index}"))
        x = whisper.feed_forward(x, layer)
        heard |= _attention_shapes("heard", index, "steps")
        past |= _attention_shapes("past", index, "tokens")
        longer |= _attention_shapes("next", index, "more_tokens")
    add("MatMul", whisper.norm(x, "decoder.layer_norm"), whisper.weights["decoder.embed_tokens.weight"].T, out="logits")
    return whisper.graph.finish({"token": [1]} | heard | past, {"logits": [1, len(table)]} | longer)


def _attention_shapes(kind: str, index: int, length: str) -> Shapes:
    return {f"{kind}_keys{index}": [HEADS, HEAD_WIDTH, length], f"{kind}_values{index}": [HEADS, length, HEAD_WIDTH]}


def _all_weights(path: Path) -> dict[str, Floats]:
    return {name.removeprefix("model."): values for name, values in load_file(path).items()}


def _encoder_weights(path: Path) -> dict[str, Floats]:
    """They end the file, in the order of their names, and `path` may hold no more than them."""
    shapes: dict[str, tuple[int, ...]] = {"conv1": (WIDTH, BANDS, 3), "conv2": (WIDTH, WIDTH, 3)}
    shapes |= {"embed_positions": (1500, WIDTH), "layer_norm": (WIDTH,)}
    for layer in (f"layers.{index}" for index in range(LAYERS)):
        shapes |= {f"{layer}.fc1": (4 * WIDTH, WIDTH), f"{layer}.fc2": (WIDTH, 4 * WIDTH)}
        shapes |= {f"{layer}.{name}_layer_norm": (WIDTH,) for name in ("final", "self_attn")}
        shapes |= {f"{layer}.self_attn.{name}_proj": (WIDTH, WIDTH) for name in ("k", "out", "q", "v")}
    biases = {f"{name}.bias": shape[:1] for name, shape in shapes.items() if not name.endswith(("k_proj", "positions"))}
    tensors = sorted(({f"{name}.weight": shape for name, shape in shapes.items()} | biases).items())
    ends = np.cumsum([math.prod(shape) for _, shape in tensors])
    parts = np.split(np.fromfile(path, "<f4", offset=path.stat().st_size - 4 * int(ends[-1])), ends[:-1])
    return {f"encoder.{name}": part.reshape(shape) for (name, shape), part in zip(tensors, parts)}


class _Whisper:
    def __init__(self, weights: dict[str, Floats]) -> None:
        self.weights, self.graph = weights, Graph()
        self._add = self.graph.add

    def encode(self) -> list[Operand]:
        add = self._add
        x = self._convolve(self._convolve("mel", "encoder.conv1", 1), "encoder.conv2", 2)
        states: list[Operand] = [add("Unsqueeze", x, ints(0))]
        positions = self.weights["encoder.embed_positions.weight"]
        x = add("Add", x, add("Slice", positions, ints(0), add("Shape", x, end=1), ints(0)))
        for layer in (f"encoder.layers.{index}" for index in range(LAYERS)):
            x = add("Add", x, self.attend(self.norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn"))
            x = self.feed_forward(x, layer)
            states.append(add("Unsqueeze", x, ints(0)))
        return states

    def norm(self, x: str, name: str) -> str:
        return self._add("LayerNormalization", x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def heads(self, x: str, name: str, order: list[int], out: str | None = None) -> str:
        split = self._add("Reshape", self._linear(x, name), ints(0, HEADS, -1))
        return self._add("Transpose", split, perm=order, out=out)

    def attend(self, x: str, name: str, keys: str | None = None, values: str | None = None) -> str:
        add, queries = self._add, self.heads(x, f"{name}.q_proj", ALONG)
        keys, values = keys or self.heads(x, f"{name}.k_proj", ACROSS), values or self.heads(x, f"{name}.v_proj", ALONG)
        shares = add("Softmax", add("Mul", add("MatMul", queries, keys), np.array(HEAD_WIDTH**-0.5)))
        mixed = add("Transpose", add("MatMul", shares, values), perm=ALONG)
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
