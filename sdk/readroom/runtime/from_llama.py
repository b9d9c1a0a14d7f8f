"""Writes a Llama-style model's safetensors as a GGUF file with 8-bit weights."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from safetensors import deserialize

from readroom.core.numeric import Floats

QUANTIZATION = gguf.GGMLQuantizationType.Q8_0
PRE_TOKENIZER = "smollm"  # llama.cpp's name for how this family splits text before merging


def convert(weights: Path, companions: Mapping[str, Path]) -> bytes:
    """Returns the GGUF file's content. `companions` are the model's configuration and tokenizer files, by name."""
    config, tokenizer, chat = (
        json.loads(companions[name].read_bytes()) for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.gguf"
        writer = gguf.GGUFWriter(path, "llama")
        _describe(writer, config)
        _add_vocabulary(writer, tokenizer, config)
        writer.add_chat_template(chat["chat_template"])
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
        for name, stored in sorted(deserialize(weights.read_bytes()), key=lambda pair: pair[0]):
            values = _rotary_order(name, _from_bfloat16(stored), config)
            target = str(names.get_name(name, try_suffixes=(".weight",)))
            if values.ndim == 1:
                writer.add_tensor(target, values)
            else:
                writer.add_tensor(target, gguf.quantize(values, QUANTIZATION), raw_dtype=QUANTIZATION)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()


def _describe(writer: gguf.GGUFWriter, config: Mapping[str, Any]) -> None:
    """Writes the sizes of the model's architecture."""
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_vocabulary(writer: gguf.GGUFWriter, tokenizer: Mapping[str, Any], config: Mapping[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    special = {each["content"] for each in tokenizer["added_tokens"] if each["special"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(PRE_TOKENIZER)
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _from_bfloat16(stored: Mapping[str, Any]) -> Floats:
    """Returns a bfloat16 tensor as float32, of which each value is the upper half."""
    halves = np.frombuffer(stored["data"], "<u2").astype(np.uint32)
    return (halves << 16).view(np.float32).reshape(stored["shape"])


def _rotary_order(name: str, values: Floats, config: Mapping[str, Any]) -> Floats:
    """Returns query or key weights in llama.cpp's order of rows, and any other tensor as it is.

    The original rotates each head's first half against its second, whereas llama.cpp rotates neighbours.
    """
    if not name.endswith(("q_proj.weight", "k_proj.weight")):
        return values
    width = config["hidden_size"] // config["num_attention_heads"]
    pairs = np.arange(width).reshape(2, -1).T.ravel()
    return values[(np.arange(0, len(values), width)[:, None] + pairs).ravel()]
