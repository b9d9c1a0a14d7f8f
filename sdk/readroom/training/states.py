"""Computes the frozen backbones' states for texts, and caches them on disk."""

import sqlite3
import sys
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from readroom.core.numeric import Floats
from readroom.language.model_cache import Backbone, ModelCache
from readroom.training.extract import features_folder


def states_of(texts: Iterable[str], backbones: Sequence[Backbone], cache: Path) -> dict[str, Floats]:
    """Returns each text's states, of all the backbones joined end to end."""
    wanted = list(dict.fromkeys(texts))
    each = [_states(wanted, backbone, cache) for backbone in backbones]
    return {text: np.concatenate([states[text] for states in each]) for text in wanted}


def _states(texts: Sequence[str], backbone: Backbone, cache: Path) -> dict[str, Floats]:
    path = features_folder(cache) / f"{backbone}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as store:
        store.execute("PRAGMA journal_mode = WAL")
        store.execute("PRAGMA synchronous = NORMAL")
        store.execute("CREATE TABLE IF NOT EXISTS states (text TEXT PRIMARY KEY, state BLOB)")
        known = dict(store.execute("SELECT text, state FROM states"))
        if missing := [text for text in texts if text not in known]:
            print(f"Reading {len(missing)} texts with {backbone}", file=sys.stderr)
        for text in tqdm(missing, unit="text", disable=None if missing else True, leave=False):
            known[text] = ModelCache.shared().state(backbone, text).astype(np.float32).tobytes()
            store.execute("INSERT OR REPLACE INTO states VALUES (?, ?)", (text, known[text]))
    return {text: np.frombuffer(known[text], np.float32) for text in texts}
