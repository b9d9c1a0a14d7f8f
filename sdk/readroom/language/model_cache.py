"""The language stage's models, each loaded when it is first needed."""

import os
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from readroom.core import extras
from readroom.core.numeric import Floats
from readroom.language import gguf_files
from readroom.language.sentences import SentenceEncoder
from readroom.language.transcriber import Transcriber
from readroom.runtime.networks import Networks
from readroom.runtime.store import Store

if TYPE_CHECKING:
    from readroom.language.chat import Chat
    from readroom.language.llama import Llama

Backbone = Literal["llm", "minilm"]
Name = str | os.PathLike[str] | None
# Trained adapters depend on these, and on the default model's weights.
BEFORE_WORDS, AFTER_WORDS, MOST_WORD_TOKENS = '"', '" I felt very', 96


class ModelCache:
    def __init__(self, language_model: Name = None, projector: Name = None) -> None:
        self._names = language_model, projector
        self.has_default_chat = language_model is None
        self.state = lru_cache(maxsize=16)(self._state)  # an utterance is soon the context of the next

    def __reduce__(self) -> tuple[object, ...]:
        """So that a timeline can come back from another process."""
        return ModelCache.shared, self._names

    @staticmethod
    def shared(language_model: Name = None, projector: Name = None) -> "ModelCache":
        """So that a program which makes a room for each clip loads these models once."""
        return _model_cache(language_model, projector, Store().folder)  # type: ignore[arg-type]

    @cached_property
    def transcriber(self) -> Transcriber:
        return Transcriber(Networks())

    @cached_property
    def sentences(self) -> SentenceEncoder:
        return SentenceEncoder(Networks())

    @cached_property
    def llama(self) -> "Llama":
        """The default model."""
        extras.require("language", "the language model")
        from readroom.language.llama import Llama

        store = Store()
        store.load("language_model", "int8")  # builds it, or checks it
        return Llama(store.path("language_model", "int8"))

    @cached_property
    def chat(self) -> "Chat":
        """The model that answers questions."""
        extras.require("language", "the language model")
        from readroom.language.chat import Chat
        from readroom.language.llama import Llama
        from readroom.language.projector import Projector

        model, projector = (None if name is None else gguf_files.locate(name, Store().folder) for name in self._names)
        if model is None:
            return Chat(self.llama)
        gguf_files.try_out(model, projector)
        llama = Llama(model)
        return Chat(llama, Projector(projector, llama) if projector else None)

    def _state(self, backbone: Backbone, text: str) -> Floats:
        """The frozen model's view of one utterance. The language model's: over its words, then after all of them."""
        if backbone == "minilm":
            return self.sentences.encode(text)
        llama = self.llama
        before, words = llama.tokens(BEFORE_WORDS), llama.tokens(text or "...")[:MOST_WORD_TOKENS]
        with llama.lock:
            llama.rewind()
            states = llama.states(before + words + llama.tokens(AFTER_WORDS))[len(before) :]
        return np.concatenate([states[: len(words)].mean(axis=0), states[-1]])


@lru_cache(maxsize=1)
def _model_cache(language_model: Name, projector: Name, store: Path) -> ModelCache:
    return ModelCache(language_model, projector)
