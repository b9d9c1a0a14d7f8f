"""Checks that what we build from other people's weights gives what their own code gives."""

import numpy as np
import pytest

from readroom._core import Prosody
from readroom.language.model_cache import ModelCache
from readroom.language.transcriber import log_probabilities
from readroom.training.extract import read_sound
from testbed.shared_data import CLIPS

pytestmark = pytest.mark.needs("transformers", "torch")
TEXT = "Honestly, I'm fine. It's 3:45pm \u2014 the café shut early, and my résumé's unfinished!"


@pytest.mark.needs("llama_cpp")
def test_the_gguf_gives_the_originals_logits():
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, llama = "HuggingFaceTB/SmolLM2-135M-Instruct", ModelCache.shared().llama
    tokens = llama.tokens(TEXT)
    assert tokens == AutoTokenizer.from_pretrained(name)(TEXT).input_ids and llama.text(tokens) == TEXT
    with torch.no_grad():
        logits = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)(torch.tensor([tokens])).logits[0]
    llama.rewind()
    ours, theirs = log_probabilities(llama.logits(tokens, each=True)), log_probabilities(logits.numpy())
    assert (np.exp(theirs) * (theirs - ours)).sum(axis=1).mean() < 0.02  # the divergence, in nats
    assert np.mean(ours.argmax(axis=1) == theirs.argmax(axis=1)) > 0.85


def test_word_pieces_are_the_originals():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    for text in (TEXT, "snake_case, \U0001f600 and Zzyzx", ""):
        assert ModelCache.shared().sentences.tokens(text) == tokenizer(text).input_ids


@pytest.mark.needs("data")
def test_the_transcriber_hears_what_the_original_hears():
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    name, samples = "openai/whisper-tiny", read_sound(CLIPS / "ravdess/01-01-01-01-01-01-01.mp4")
    processor = WhisperProcessor.from_pretrained(name)
    features = processor(samples, sampling_rate=16000, return_tensors="pt").input_features
    tokens = WhisperForConditionalGeneration.from_pretrained(name).generate(features, language="en")
    ours = ModelCache.shared().transcriber(Prosody().process(samples)[:, 8:])
    assert ours.text == processor.batch_decode(tokens, skip_special_tokens=True)[0].strip()
