"""Puts one request to an instruction model, and scores or writes its reply."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

from readroom.core.numeric import Floats, Image
from readroom.language.llama import Llama
from readroom.language.projector import Projector
from readroom.language.transcriber import log_probabilities

MAX_REPLY_TOKENS = 48
PLACEHOLDER = "\ue000"  # a private-use character, which no chat template holds


class Chat:
    """Wraps a request in the model's own chat template, with pictures if it has a vision projector."""

    def __init__(self, llama: Llama, projector: Projector | None = None) -> None:
        self._llama, self._projector = llama, projector
        before, after = _around_user_message(llama.chat_template)
        self._before, self._after = llama.start + llama.tokens(before, markup=True), llama.tokens(after, markup=True)
        self._max_request_tokens = llama.capacity - len(self._before) - len(self._after) - MAX_REPLY_TOKENS
        if self._max_request_tokens < MAX_REPLY_TOKENS:
            raise llama.unusable(f"a context of {llama.capacity} tokens is too short")

    @property
    def sees(self) -> bool:
        """Whether the model can be shown pictures."""
        return self._projector is not None

    def likelihoods(self, request: str, replies: Sequence[str], pictures: Sequence[Image] = ()) -> list[float]:
        """Returns each reply's mean log-probability. The model sees one at a time, so their order can't matter."""
        llama, means = self._llama, []
        with llama.lock:
            first, length = self._begin(request, pictures), llama.length
            for reply in replies:
                tokens = llama.tokens(reply)[:MAX_REPLY_TOKENS]
                llama.rewind(length)
                logits = np.vstack([first, *llama.logits(tokens[:-1], each=True)])
                means.append(float(log_probabilities(logits)[np.arange(len(tokens)), tokens].mean()))
        return means

    def reply(self, request: str, pictures: Sequence[Image] = ()) -> str:
        """Returns the model's most likely reply, decoded greedily."""
        llama, tokens = self._llama, list[int]()
        with llama.lock:
            logits = self._begin(request, pictures)
            while len(tokens) < MAX_REPLY_TOKENS and not llama.is_end(token := int(logits.argmax())):
                tokens.append(token)
                logits = llama.logits([token])
        return llama.text(tokens).strip()

    def _begin(self, request: str, pictures: Sequence[Image]) -> Floats:
        """Gives the model the request, and returns the logits of its reply's first token.

        A request that is too long loses its beginning, since the question stands last.
        """
        llama = self._llama
        tokens = llama.tokens(request)[-self._max_request_tokens :]
        llama.rewind()
        llama.logits(self._before)
        if self._projector:
            for picture in pictures:
                self._projector.show(picture, self._max_request_tokens + len(self._before) - llama.length - len(tokens))
        return llama.logits(tokens + self._after)


def _around_user_message(template: str) -> tuple[str, str]:
    """Returns what the model's own chat template puts before and after a user's words."""
    for content in (PLACEHOLDER, [{"type": "text", "text": PLACEHOLDER}]):
        with suppress(Exception):  # a template is a stranger's program
            formatter = Jinja2ChatFormatter(template, eos_token="", bos_token="")
            before, after = formatter(messages=[{"role": "user", "content": content}]).prompt.split(PLACEHOLDER)  # type: ignore
            return before, after
    return "User: ", "\nAssistant:"
