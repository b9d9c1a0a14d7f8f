"""Runs the first rounds of tools/fuzz.py for each parser, and the inputs that once found a fault."""

import importlib
import json
from pathlib import Path

import pytest

from readroom import InputError

FOUND = sorted(Path(__file__).with_name("fuzz_inputs").glob("*/*"))
ROUNDS = 25
ROUNDS_IF_SLOW = {"tflite": 8, "questions": 12, "recording": 12, "ros_bag": 8}
NEEDS = {"parquet": ["pyarrow"], "adapter_recipe": ["torch"], "ros_bag": ["rosbags"]}
PARSERS = [
    "label_table",
    "replies",
    "predictions",
    "settings",
    "event_log",
    "ros_picture",
    "ros_sound",
    *ROUNDS_IF_SLOW,
]
PARSERS += ["model", "adapter", "recipe", "adapter_recipe", "point_series", "parquet", "gesture"]
PARSERS += ["humanvbench", "atlas", "bqa", "mme-emotion", "meld", "folder"]
PARSERS += ["meld_corpus", "mustard_corpus", "goemotions_corpus"]
UNMUTATED = {
    "mutate_bytes": lambda content, dice: content,
    "mutate_zip": lambda content, dice: content,
    "mutate_text": lambda text, dice: text,
    "mutate_value": lambda value, dice: value,
    "mutate_file": lambda text, dice: text.encode(),
    "mutate_json": lambda value, dice: json.dumps(value).encode(),
    "mutate_lines": lambda rows, dice: "\n".join(map(json.dumps, rows)).encode(),
}
ODD_FROM_THE_START = ("ros_picture", "ros_sound")  # their sizes and formats are drawn, and not mutated


def needing(name, *values, **options):
    return pytest.param(name, *values, marks=pytest.mark.needs(*NEEDS.get(name, [])), **options)


@pytest.fixture
def fuzz(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "tools")
    return importlib.import_module("fuzz")


def outcomes(fuzz, name, rounds, folder):
    """Yields whether each round was accepted. Any error but a refusal is raised."""
    for number in range(rounds):
        print(f"python tools/fuzz.py {name} --round {number}")
        (folder / str(number)).mkdir(parents=True)
        yield fuzz.run_round(name, number, folder / str(number))


def check(fuzz, name, folder, monkeypatch):
    mutated = list(outcomes(fuzz, name, ROUNDS_IF_SLOW.get(name, ROUNDS), folder / "mutated"))
    if name in ODD_FROM_THE_START:
        assert any(mutated), "every input was refused"
        return
    for function, unchanged in UNMUTATED.items():
        monkeypatch.setattr(f"fuzz_targets.{function}", unchanged)
    assert all(outcomes(fuzz, name, 3, folder / "good")), "good input was refused"


@pytest.mark.parametrize("name", [needing(each) for each in PARSERS])
def test_good_input_is_used_and_mutated_input_is_used_or_refused_with_a_message(name, fuzz, tmp_path, monkeypatch):
    assert set(fuzz.TARGETS) <= set(PARSERS)
    check(fuzz, name, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "name, folder", [needing(each.parent.name, each, id=f"{each.parent.name}/{each.name}") for each in FOUND]
)
def test_inputs_that_once_found_something(name, folder, fuzz):
    assert ("accepted" if fuzz.is_accepted(name, folder) else "refused") == folder.name.partition("-")[0]


@pytest.mark.parametrize("name", ["recipe", "ros_sound"])
@pytest.mark.parametrize("error, finding", [(KeyError, KeyError), (InputError, AssertionError)])
def test_a_parser_that_crashes_or_refuses_everything_fails(name, error, finding, fuzz, tmp_path, monkeypatch):
    def read(folder):
        raise error("no")

    monkeypatch.setitem(fuzz.TARGETS, name, fuzz.TARGETS[name]._replace(read=read))
    with pytest.raises(finding):
        check(fuzz, name, tmp_path, monkeypatch)
