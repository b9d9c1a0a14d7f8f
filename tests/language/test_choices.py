"""Tests which choice a transcript is taken to name."""

import pytest

from readroom.language.choices import Choices

DRINKS = ["coffee", "tea", "green tea"]
DESKS = ["Dr. Smith", "Dr. Jones", "check in", "Room 12", "Room 13"]


@pytest.mark.parametrize(
    "choices, text, expected",
    [
        (DRINKS, "Tea, please.", "tea"),
        (DRINKS, "I'd like a GREEN TEA!", "green tea"),
        (DRINKS, "Two coffees.", "coffee"),
        (DRINKS, "Coffe", "coffee"),
        (DRINKS, "Not coffee, tea.", "tea"),
        (DRINKS, "No, tea.", "tea"),
        (DRINKS, "Coffee. Sorry, tea.", "tea"),
        (DRINKS, "Tea rather than coffee.", "tea"),
        (DRINKS, "I don't want any coffee.", None),
        (DRINKS, "Coffee or tea?", None),
        (DRINKS, "I'm with the team.", None),
        (DRINKS, "Toffee.", None),
        (DRINKS, "", None),
        (DESKS, "I'm here for Doctor Jones.", "Dr. Jones"),
        (DESKS, "Dr. Smith", "Dr. Smith"),
        (DESKS, "Checkin.", "check in"),
        (DESKS, "Room thirteen.", "Room 13"),
        (DESKS, "Room 14.", None),
        (DESKS, "Is the doctor in?", None),
        (["Monday", "Sunday"], "On Sunday.", "Sunday"),
        (["yes", "no", "not sure"], "No, I'm not sure.", "not sure"),
        (["yes", "no", "not sure"], "No.", "no"),
        (["Café", "Thé"], "Un cafe.", "Café"),
        (["咖啡", "茶"], "我要咖啡。", "咖啡"),
        (["चाय", "कॉफ़ी"], "मुझे चाय चाहिए।", "चाय"),
        (["커피", "녹차"], "녹차 주세요", "녹차"),
    ],
)
def test_which_choice_is_named(choices, text, expected):
    assert Choices(choices).named_in(text) == expected
