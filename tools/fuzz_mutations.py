"""Mutates good input. Mutations that know its structure get past checksums and syntax, to the code behind them."""

import copy
import io
import json
import re
import zipfile
from random import Random
from typing import Any

NUMBERS = [0, -1, 1, 2, 255, 65536, 2**31, 2**63, 10**400, 0.5, -0.0, 1e-320, 1e308, float("nan"), float("inf")]
TEXTS = ["", " ", "\0", "\ud800", "\ufeff", "\n", "a" * 300, "9" * 5000, "\u00b2", "\u0663", "\u0130", ".", "..", "~x"]
TEXTS += ["[" * 2000, "(", "\\", "{}", '"', "'", ",", ";", "\t", "-1", "1e999", "0:00", "99:99", "%s", "\U0001f600"]
VALUES: list[object] = [*NUMBERS, *TEXTS, None, True, False, [], {}, [[]], [None], [0], ["a"]]
VALUES += [{"a": 1}, {"bytes": 1, "path": [1]}]
TOKEN = re.compile(r"\w+|\W", re.DOTALL)


def mutate_bytes(content: bytes, dice: Random) -> bytes:
    data = bytearray(content)
    for _ in range(dice.choice([1, 1, 2, 8])):
        # Formats keep their structure at one end or the other.
        near = min(len(data), int(dice.expovariate(1 / 2000)))
        at = dice.choice([dice.randint(0, len(data)), near, len(data) - near])
        length = dice.choice([1, 1, 2, 4, 8, 64])
        match dice.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + length]
            case 2:
                data[at:at] = data[at : at + length]
            case 3:
                data[at : at + length] = dice.choice([b"\0", b"\xff"]) * length
            case _:
                data[at : at + length] = dice.randbytes(length)
    return bytes(data)


def mutate_text(text: str, dice: Random) -> str:
    tokens = TOKEN.findall(text) or [""]
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(tokens))
        tokens[at] = dice.choice(["", dice.choice(tokens), dice.choice(TEXTS), str(dice.choice(NUMBERS))])
    return "".join(tokens)


def mutate_value(value: Any, dice: Random) -> Any:
    """Changes, drops or repeats something at any depth of a JSON value."""
    if isinstance(value, dict | list) and value and dice.random() < 0.93:
        value = copy.copy(value)
        place: Any = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if (roll := dice.random()) < 0.1:
            del value[place]
        elif roll < 0.15 and isinstance(value, list):
            value.insert(place, value[place])
        else:
            value[place] = mutate_value(value[place], dice)
        return value
    if isinstance(value, str) and dice.random() < 0.5:
        return mutate_text(value, dice)
    return dice.choice(NUMBERS if isinstance(value, int | float) and dice.random() < 0.6 else VALUES)


def mutate_file(text: str, dice: Random) -> bytes:
    """Returns a text file with its words or its bytes mutated."""
    if dice.random() < 0.3:
        return mutate_bytes(text.encode(dice.choice(["utf-8", "utf-8", "utf-16"])), dice)
    return mutate_text(text, dice).encode(errors="surrogatepass")


def mutate_json(value: Any, dice: Random) -> bytes:
    return (
        mutate_file(json.dumps(value), dice) if dice.random() < 0.2 else json.dumps(mutate_value(value, dice)).encode()
    )


def mutate_lines(rows: list[Any], dice: Random) -> bytes:
    """Returns JSON Lines with one row mutated."""
    at = dice.randrange(len(rows))
    return b"\n".join(mutate_json(row, dice) if i == at else json.dumps(row).encode() for i, row in enumerate(rows))


def mutate_zip(content: bytes, dice: Random) -> bytes:
    """Returns an archive with its own bytes mutated, or those of one member."""
    if dice.random() < 0.3:
        return mutate_bytes(content, dice)
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(result, "w") as archive:
        chosen = dice.choice(source.namelist())
        for name in source.namelist():
            data = source.read(name)
            if name == chosen:
                data = mutate_json(json.loads(data), dice) if name.endswith(".json") else mutate_bytes(data, dice)
            archive.writestr(name, data)
    return result.getvalue()
