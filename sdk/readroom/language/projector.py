"""Shows pictures to a language model, through its vision projector."""

import ctypes
import weakref
from pathlib import Path

import llama_cpp
import numpy as np
from llama_cpp import mtmd_cpp as c

from readroom.core.errors import ModelError
from readroom.core.numeric import Image
from readroom.language.llama import BATCH_TOKENS, Llama, on_log


class Projector:
    """Holds a vision projector (an mmproj file), which turns pictures into a language model's tokens."""

    def __init__(self, path: Path, llama: Llama) -> None:
        self._path, self._llama = path, llama
        c.mtmd_helper_log_set(on_log, None)
        settings = c.mtmd_context_params_default()
        settings.n_threads, settings.print_timings, settings.warmup = 1, False, False
        settings.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        self._context = c.mtmd_init_from_file(bytes(path), llama.model, settings)
        if not self._context:
            raise self._unusable()
        weakref.finalize(self, c.mtmd_free, self._context).atexit = False
        if not c.mtmd_support_vision(self._context):
            raise self._unusable()

    def show(self, bgr: Image, most_tokens: int) -> bool:
        """Appends the picture to the model's sequence and returns True, unless it needs too many tokens."""
        rgb, marker = np.ascontiguousarray(bgr[..., ::-1]), c.mtmd_default_marker()
        bitmap = c.mtmd_bitmap_init(rgb.shape[1], rgb.shape[0], rgb.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8)))
        text = c.mtmd_input_text(text=marker, text_len=len(marker), add_special=False, parse_special=True)
        chunks, llama = c.mtmd_input_chunks_init(), self._llama
        try:
            if c.mtmd_tokenize(self._context, chunks, ctypes.byref(text), (c.mtmd_bitmap_p_ctypes * 1)(bitmap), 1):
                raise self._unusable()
            if c.mtmd_helper_get_n_tokens(chunks) > most_tokens:
                return False
            end = ctypes.byref(llama_cpp.llama_pos())
            if c.mtmd_helper_eval_chunks(
                self._context, llama.context, chunks, llama.length, 0, BATCH_TOKENS, False, end
            ):
                raise self._unusable()
            return True
        finally:
            c.mtmd_input_chunks_free(chunks)
            c.mtmd_bitmap_free(bitmap)

    def _unusable(self) -> ModelError:
        return ModelError(
            f"{self._path}: not a vision projector for {self._llama.path}. Give that model's mmproj file."
        )
