"""Which transcripts are a yes or a no."""

import pytest

from readroom.language.answers import yes_or_no

ENGLISH = {
    "yes": ["Yes.", "yes please", "Oh, yeah!", "Okay.", "Sure, why not.", "Yes, I do.", "Yes, I have an appointment."],
    "no": ["No.", "No, thank you.", "Nope!", "Of course not.", "No I don't", "Um, no, I came by train.", "Not really."],
    None: [
        *("", "...", "Thank you.", "No idea.", "I don't know.", "No problem!", "No one is here.", "Yes, no, wait."),
        *("Okay, where is the lift?", "Okay, so I went home.", "Yes?", "I said yes to him.", "Ja.", "Yesterday."),
    ],
}


@pytest.mark.parametrize("text, value", [(text, value) for value, texts in ENGLISH.items() for text in texts])
def test_english(text, value):
    assert yes_or_no(text, "en") == value


@pytest.mark.parametrize(
    "text, language, value",
    [
        ("Tak, poproszę.", "pl", "yes"),
        ("No tak.", "pl", "yes"),
        ("Nie wiem.", "pl", None),
        ("Nein, danke.", "de", "no"),
        ("D'accord !", "fr", "yes"),
        ("जी नहीं।", "hi", "no"),
        ("はい。", "ja", "yes"),
        ("Okay.", "de", "yes"),
        ("Oui.", None, "yes"),
    ],
)
def test_other_languages(text, language, value):
    assert yes_or_no(text, language) == value
