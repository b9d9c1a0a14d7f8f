"""Checks that a file may be opened under `commercial=True`."""

import os
import re
from collections.abc import Mapping
from typing import Any

from readroom.behavior.model import EMOTION_MODEL, LAUGHTER_MODEL
from readroom.conversation.lip_match import SPEAKER_MODEL
from readroom.core.errors import InputError
from readroom.language.adapter import WORDS_ADAPTER

NON_COMMERCIAL = (EMOTION_MODEL, LAUGHTER_MODEL, WORDS_ADAPTER, SPEAKER_MODEL)
RESTRICTED = re.compile(r"\bNC\b|non-?commercial|research|evaluation only|quotes television", re.IGNORECASE)


def check_file(path: str | os.PathLike[str]) -> None:
    """Refuses one of our own non-commercial files without opening it."""
    if os.path.exists(path) and any(each.exists() and each.samefile(path) for each in NON_COMMERCIAL):
        raise InputError(f"{path} is for non-commercial use, so it does not go with commercial=True")


def check_card(path: str | os.PathLike[str] | None, card: Mapping[str, Any]) -> None:
    """Refuses a file whose own card names data that rules commerce out. Terms not stated are the caller's to know."""
    corpora = card.get("corpora")
    for name, licence in corpora.items() if isinstance(corpora, dict) else ():
        if RESTRICTED.search(str(licence)):
            raise InputError(f"{path} was trained on {name} ({licence}), so it does not go with commercial=True")
