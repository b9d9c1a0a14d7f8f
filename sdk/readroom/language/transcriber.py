"""Speech to text with Whisper, which is kept from inventing words where there are none."""

import json
import zlib
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from readroom.audio.embedding import encoder_input
from readroom.audio.pipeline import FRAME_S
from readroom.core.errors import InputError
from readroom.core.numeric import Floats
from readroom.language.phrases import Phrase
from readroom.runtime.networks import Networks

WINDOW_FRAMES = 3000  # what Whisper was trained on; with less padding it repeats itself
NO_SPEECH_TOKEN = 50362
ENGLISH_PRIOR = 3.0  # in logits: on a few words, the tiny model often mistakes English for something else
TOKENS_PER_S, SPARE_TOKENS, MOST_TOKENS = 12, 8, 400
MAX_NO_SPEECH, MIN_CONFIDENCE = 0.6, 0.3
SHORT_S, MAX_NO_SPEECH_IF_SHORT = 1.5, 0.15  # or a sneeze is heard as "Thank you."
SURE_OVER_ECHO = 0.4  # what is left of an echo makes real words sound like no speech, so such confidence overrules that
MAX_COMPRESSION = 2.2  # text that shrinks more is one phrase said over and over


class Heard(NamedTuple):
    text: str
    language: str
    confidence: float
    """The geometric mean of its tokens' probabilities."""


Transcribe = Callable[[Phrase], Heard | None]
TranscriberChoice = Literal["tiny", "base", "small"] | Callable[[Floats], str]
"""A size of Whisper, or the user's own function from a phrase's sound, as mono float32 at 16 kHz, to its text."""


def network_names(choice: TranscriberChoice) -> list[str]:
    """Returns the names in the manifest of that transcriber's encoder and decoder, or none for a function."""
    if callable(choice):
        return []
    suffix = "" if choice == "tiny" else f"_{choice}"
    return [f"word_listener{suffix}", f"word_decoder{suffix}"]


def own_transcriber(function: Callable[[Floats], str], language: str | None) -> Transcribe:
    """Returns a transcriber that calls the user's function. Its text is taken to be in `language`, or in English."""

    def transcribe(phrase: Phrase) -> Heard | None:
        text = function(phrase.samples)
        if not isinstance(text, str):
            raise InputError(f"a transcriber function must return text, empty for no words, not {type(text).__name__}")
        return Heard(" ".join(text.split()), language or "en", 1.0) if text.strip() else None

    return transcribe


def with_language(whisper: "Transcriber", language: str | None) -> Transcribe:
    """Returns a transcriber that runs Whisper in that language, or guesses each phrase's if it is None."""
    if language is not None and language not in whisper.languages:
        raise InputError(f"spoken_language must be one of {', '.join(sorted(whisper.languages))}, not {language!r}")
    if language is None:
        return lambda phrase: whisper(phrase.mel, phrase.is_over_playback)
    return lambda phrase: whisper(phrase.mel, phrase.is_over_playback, language)


class Transcriber:
    def __init__(self, networks: Networks, size: Literal["tiny", "base", "small"] = "tiny") -> None:
        listener, decoder = network_names(size)
        self._audio, self._decoder = networks[listener], networks[decoder]
        files = {name: json.loads(text) for name, text in networks.companions(decoder).items()}
        self._config = files["generation_config.json"]
        self._pieces: list[str] = sorted(files["vocab.json"], key=files["vocab.json"].__getitem__)
        self._languages = {token: name.strip("<|>") for name, token in self._config["lang_to_id"].items()}
        self.languages = {name: token for token, name in self._languages.items()}

    def __call__(self, mel: Floats, is_over_playback: bool = False, spoken: str | None = None) -> Heard | None:
        """For up to 30 s of log-mel frames. None if they hold no words that can be trusted."""
        levelled = encoder_input(mel[:WINDOW_FRAMES])
        padded = np.pad(levelled, ((0, WINDOW_FRAMES - len(levelled)), (0, 0)), constant_values=levelled.max() - 2)
        heard = self._audio(padded)
        past = [each[:, :, :0] if index % 2 == 0 else each[:, :0] for index, each in enumerate(heard)]

        def step(token: int) -> Floats:
            logits, *past[:] = self._decoder(np.array([token], np.float32), *heard, *past)
            return logits[0]

        config, end = self._config, self._config["eos_token_id"]
        logits = step(config["decoder_start_token_id"])
        most_doubt = MAX_NO_SPEECH_IF_SHORT if len(mel) * FRAME_S < SHORT_S else MAX_NO_SPEECH
        is_doubted = np.exp(log_probabilities(logits)[NO_SPEECH_TOKEN]) > most_doubt
        if is_doubted and not is_over_playback:
            return None
        language = max(self._languages, key=lambda each: logits[each] + ENGLISH_PRIOR * (self._languages[each] == "en"))
        language = self.languages[spoken] if spoken else language
        for token in (language, config["task_to_id"]["transcribe"], config["no_timestamps_token_id"]):
            logits = step(token)
        logits[config["begin_suppress_tokens"]] = -np.inf
        tokens, surprise = list[int](), 0.0
        for _ in range(min(SPARE_TOKENS + round(TOKENS_PER_S * len(mel) * FRAME_S), MOST_TOKENS)):
            logits[config["suppress_tokens"]] = -np.inf
            token = int(logits[: end + 1].argmax())
            surprise -= log_probabilities(logits[: end + 1])[token]
            if token == end:
                confidence = float(np.exp(-surprise / (len(tokens) + 1)))
                is_sure = confidence >= (SURE_OVER_ECHO if is_doubted else MIN_CONFIDENCE)
                return self._checked(tokens, self._languages[language], confidence) if is_sure else None
            tokens.append(token)
            logits = step(token)
        return None  # more words than fit in the time

    def _checked(self, tokens: list[int], language: str, confidence: float) -> Heard | None:
        spelled = bytes(BYTE_OF[letter] for token in tokens for letter in self._pieces[token])
        text = " ".join(spelled.decode("utf-8", "ignore").split())
        is_loop = len(spelled) > MAX_COMPRESSION * len(zlib.compress(spelled))
        if is_loop or not any(map(str.isalnum, text)):
            return None
        return Heard(text, language, confidence)


def log_probabilities(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


# The vocabulary spells each byte as a visible letter: itself where it is one, else the next letter from 256 on.
_VISIBLE = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
BYTE_OF = {chr(byte): byte for byte in _VISIBLE}
BYTE_OF |= {chr(256 + index): byte for index, byte in enumerate(sorted(set(range(256)) - set(_VISIBLE)))}
