"""Runs a GGUF model on llama.cpp, for hidden states and logits.

It uses the C interface. The `Llama` class would silence the process's stdout while it loads, and lose events with it.
"""

import ctypes
import logging
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llama_cpp as c
import numpy as np

from readroom.core.errors import ModelError
from readroom.core.numeric import Floats

CONTEXT_TOKENS = 2048
BATCH_TOKENS = 128
LOG_LEVEL_ERROR = 4
log = logging.getLogger("readroom.llama")
_errors: deque[str] = deque(maxlen=8)


def _log(level: int, message: bytes, _: object) -> None:
    text = message.decode(errors="replace").strip()
    log.debug("%s", text)
    if level == LOG_LEVEL_ERROR:
        _errors.append(text)


on_log = c.llama_log_callback(_log)
c.llama_log_set(on_log, None)
c.llama_backend_init()


class Llama:
    """Runs one sequence at a time, on the caller's thread. Hold `lock` across calls that build on each other."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.RLock()
        _errors.clear()
        loading = c.llama_model_default_params()
        loading.n_gpu_layers = 0  # by default, a build with Metal or CUDA takes the GPU, and its results differ
        self.model = c.llama_model_load_from_file(bytes(path), loading)
        if not self.model:
            raise self.unusable(_errors[0] if _errors else "llama.cpp can't load it")
        settings = c.llama_context_default_params()
        self.capacity = settings.n_ctx = min(CONTEXT_TOKENS, c.llama_model_n_ctx_train(self.model))
        settings.n_batch = settings.n_ubatch = BATCH_TOKENS
        settings.n_threads = settings.n_threads_batch = 1
        settings.offload_kqv = settings.op_offload = False
        settings.flash_attn_type = c.LLAMA_FLASH_ATTN_TYPE_DISABLED  # slower on a CPU, at these lengths
        self.context = c.llama_init_from_model(self.model, settings)
        batch = self._batch = c.llama_batch_init(BATCH_TOKENS, 0, 1)
        weakref.finalize(self, _free, batch, self.context, self.model).atexit = False  # a thread may still be in it
        self._memory = c.llama_get_memory(self.context) if self.context else None
        if not self._memory or c.llama_model_has_encoder(self.model):
            raise self.unusable("it does not continue text; an instruction model is needed")
        self._vocabulary = c.llama_model_get_vocab(self.model)
        self._logit_count, self._width = c.llama_vocab_n_tokens(self._vocabulary), c.llama_model_n_embd(self.model)
        self.chat_template = (c.llama_model_chat_template(self.model, None) or b"").decode(errors="replace")
        self.start = [c.llama_vocab_bos(self._vocabulary)] if c.llama_vocab_get_add_bos(self._vocabulary) else []

    def unusable(self, cause: str) -> ModelError:
        """Returns the error which says that this file can't be used, and why."""
        return ModelError(
            f"{self.path}: not a usable GGUF language model ({cause}). Download it again, or give another."
        )

    @property
    def length(self) -> int:
        """The number of tokens in the sequence."""
        return c.llama_memory_seq_pos_max(self._memory, 0) + 1

    def tokens(self, text: str, markup: bool = False) -> list[int]:
        """Returns the text's tokens. Without `markup`, text that spells a control token is only text."""
        data = text.encode(errors="replace")
        room = (c.llama_token * (len(data) + 8))()
        return room[: c.llama_tokenize(self._vocabulary, data, len(data), room, len(room), False, markup)]

    def text(self, tokens: Sequence[int]) -> str:
        room = ctypes.create_string_buffer(256)
        sizes = (c.llama_token_to_piece(self._vocabulary, token, room, len(room), 0, False) for token in tokens)
        return b"".join(room.raw[: max(size, 0)] for size in sizes).decode(errors="ignore")

    def is_end(self, token: int) -> bool:
        """Returns whether the token ends a reply."""
        return c.llama_vocab_is_eog(self._vocabulary, token)

    def rewind(self, length: int = 0) -> None:
        """Cuts the sequence back to its first `length` tokens."""
        if not length:
            c.llama_memory_clear(self._memory, False)
        elif not c.llama_memory_seq_rm(self._memory, 0, length, -1):
            raise self.unusable("its state can't be rewound, as in recurrent models")

    def logits(self, tokens: Sequence[int], each: bool = False) -> Floats:
        """Appends the tokens, and returns the logits of what follows the last of them, or with `each`, every one."""
        return self._read(tokens, each, c.llama_get_logits_ith, self._logit_count)

    def states(self, tokens: Sequence[int]) -> Floats:
        """Appends the tokens, and returns the last layer's state at each."""
        c.llama_set_embeddings(self.context, True)
        try:
            return self._read(tokens, True, c.llama_get_embeddings_ith, self._width)
        finally:
            c.llama_set_embeddings(self.context, False)

    def _read(self, tokens: Sequence[int], each: bool, getter: Any, width: int) -> Floats:
        """Appends the tokens in batches, and returns the row that `getter` gives for the last, or for each."""
        batch, rows = self._batch, []
        for first in range(0, len(tokens), BATCH_TOKENS):
            part, position = tokens[first : first + BATCH_TOKENS], self.length
            wanted = [index for index in range(len(part)) if each or first + index == len(tokens) - 1]
            batch.n_tokens = len(part)
            for index, token in enumerate(part):
                batch.token[index], batch.pos[index], batch.logits[index] = token, position + index, index in wanted
                batch.n_seq_id[index], batch.seq_id[index][0] = 1, 0
            if code := c.llama_decode(self.context, batch):
                raise self.unusable(f"llama.cpp failed with code {code}")
            rows += [np.ctypeslib.as_array(getter(self.context, index), (width,)).copy() for index in wanted]
        if not np.isfinite(rows).all():
            raise self.unusable("its weights are damaged")
        return np.array(rows)


def _free(batch: Any, context: Any, model: Any) -> None:
    c.llama_batch_free(batch)
    if context:
        c.llama_free(context)
    c.llama_model_free(model)
