"""Gives each parser a function that writes mutated input into an empty folder, and one that reads and uses it."""

import gzip
import io
import json
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple

import cv2
import numpy as np
from fuzz_mutations import mutate_bytes, mutate_file, mutate_json, mutate_lines, mutate_text, mutate_value, mutate_zip

import readroom
from readroom.behavior.model import Model
from readroom.core import extras
from readroom.core.items import Frame
from readroom.datasets.label_table import read_table
from readroom.evaluation.benchmarks import BENCHMARKS
from readroom.evaluation.by_id import ById
from readroom.evaluation.items import Ask, Data, Item
from readroom.evaluation.selection import ItemSelection
from readroom.gestures.gesture import Gesture
from readroom.gestures.posture import REST
from readroom.gestures.taught import best_match
from readroom.language.adapter import Adapter
from readroom.recording.records import FIRST_LINE, Record, read_records
from readroom.runtime import compiler, manifest
from readroom.runtime.store import Store
from readroom.settings import load_options
from readroom.sources.media_file import MediaFile
from readroom.sources.ros import audio, images
from readroom.sources.ros.bag_file import BagFile
from readroom.testing import SAMPLE
from readroom.training.lines import GO_EMOTIONS, read_corpus
from readroom.training.point_series import read_series
from readroom.training.recipe import Recipe
from readroom.training.settings import DEFAULTS, settings_for

STORED = Path(__file__).resolve().parents[1] / "tests" / "stored"
LABELS = 'path,label,subject,age\na.wav,happy,01,34\n"C:\\clips\\b, c.wav",Sad,2.0,7\nd/e.mp4,sad,x,\n'
MELD = 'Utterance,Speaker,Emotion,Sentiment,Dialogue_ID,Utterance_ID\n"Oh, no.",Al,joy,positive,0,0\n'
CHOICES = "Choose:\n\nOption A: {Joyful}\n\nOption B: {Calm and quite at ease with it}"
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "humanvbench": (
        "Human_Count.jsonl",
        {"Question_id": 1, "Question": "How?", "choices": CHOICES, "Video": "v/a.mp4", "Answer": "B"},
    ),
    "atlas": (
        "test.jsonl",
        {"problem": "<audio>\nHi.\nHow?", "answer": "sad", "dataset": "tess", "audios": ["a.wav"], "texts": ["Hi."]},
    ),
    "bqa": ("test.jsonl", {"id": 1, "video": {"path": "a.mp4"}, "options": '["A. sad", "glad"]', "answer": "B"}),
    "mme-emotion": ("ML-ER.json", {"video_id": "set/a.mp4", "label": "sad, glad", "label_set": ["sad", "glad"]}),
}
REPLIES = ["\\boxed{Calm}", "The best answer is Option B.", "<answer>[joyful, calm]</answer>", "(b) calm"]
QUESTIONS = [
    "How many times does person 1 nod between 0:01 and 5.5 seconds?",
    "Who speaks first, the person on the left or the second one?",
    "How does she feel in the last 3 seconds?",
    "When does she smile for the 2nd time?",
    "Does anyone shake their head after 2 s?",
    "How long does she talk in the first half?",
]
OPTIONS = [
    [],
    ["1", "two", "3 times"],
    ["0:02", "From 1.5 s to 4 s", "never"],
    ["yes", "no"],
    ["happy, then sad", "sad"],
]
SETTINGS = """v = 1\ncues = ["nod", "wave"]\nmax_people = 2\nfov_deg = 60.5\nmirrored = true\nprecision = "fp32"
camera = 0\ncpu_budget = 0.5\ntarget_m = [0, 0.1]\nmodel = "my.model"
[zone]\nregion = [0, 0, 0.5, 1]\nmax_distance_m = 2
"""
PIXELS = np.arange(24 * 32 * 3, dtype=np.uint8).reshape(24, 32, 3)


class Target(NamedTuple):
    """Pairs the writer of a parser's input with its reader."""

    write: Callable[[Random, Path], None]
    read: Callable[[Path], object]


def one_file(name: str, make: Callable[[Random], bytes], use: Callable[[Path], object]) -> Target:
    """Returns the target for a parser of one file."""
    return Target(lambda dice, folder: put(folder / name, make(dice)), lambda folder: use(folder / name))


def arguments(make: Callable[[Random], dict[str, Any]], use: Callable[..., object]) -> Target:
    """Returns the target for a parser that takes values and no file. Their bytes are kept as hex."""
    return one_file(
        "arguments.json",
        lambda dice: json.dumps(make(dice), default=bytes.hex).encode(),
        lambda path: use(**json.loads(path.read_bytes())),
    )


def put(path: Path, content: bytes) -> None:
    path.write_bytes(content)


@cache
def sample() -> readroom.Timeline:
    return readroom.replay(SAMPLE)


def label_table(dice: Random) -> bytes:
    return mutate_file(LABELS.replace(",", dice.choice(",;\t")), dice)


def parquet(dice: Random) -> bytes:
    import pyarrow.parquet

    good = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([ROWS["atlas"][1]] * 3), good)
    return mutate_bytes(good.getvalue(), dice)


def benchmark(name: str, dice: Random, folder: Path) -> None:
    if name in ROWS:
        file, row = ROWS[name]
        put(folder / file, (mutate_lines if file.endswith(".jsonl") else mutate_json)([row, row], dice))
    else:
        file, text = ("test_sent_emo.csv", MELD) if name == "meld" else ("labels.csv", LABELS)
        put(folder / file, mutate_file(text, dice))


def use_benchmark(name: str, path: Path) -> object:
    items = ItemSelection(BENCHMARKS[name], Data(path), (), None, None, False).items()
    return [BENCHMARKS[name].parse(REPLIES[0], item) for item in items]


def _item(several: bool) -> Item:
    ask = Ask("emotion", "How?", ("Joyful", "Calm and quite at ease with it"), several)
    return Item("1", "task", ask, ("A",), letters=("A", "B"))


def replies(dice: Random) -> dict[str, Any]:
    return {"reply": mutate_text(dice.choice(REPLIES), dice), "several": dice.random() < 0.5}


def use_reply(reply: str, several: bool) -> object:
    return [each.parse(reply, _item(several)) for each in BENCHMARKS.values()]


def predictions(dice: Random) -> bytes:
    return mutate_lines([{"id": 1, "task": "task", "reply": ["A"]}] * 2, dice)


def questions(dice: Random) -> dict[str, Any]:
    question, options = dice.choice(QUESTIONS), dice.choice(OPTIONS)
    if options and dice.random() < 0.5:
        return {"question": question, "options": [mutate_text(options[0], dice), *options[1:]]}
    return {"question": mutate_text(question, dice), "options": options}


def archive(name: str, dice: Random) -> bytes:
    return mutate_zip((STORED / name).read_bytes(), dice)


def use_model(path: Path) -> object:
    loaded = Model.load(path)
    biases = [part.scale * np.array(part.bias or 0, np.float32) for part in loaded.parts.values()]
    return " ".join(loaded.labels), biases


def use_adapter(path: Path) -> object:
    loaded = Adapter.load(path)
    tasks = [(" ".join(labels), loaded.scales[task] * 0.5) for task, labels in loaded.tasks.items()]
    return tasks, " ".join(loaded.inputs.backbones), sum(loaded.inputs.descriptors.values())


def gesture(dice: Random) -> bytes:
    return gzip.compress(mutate_json(json.loads(gzip.decompress((STORED / "v1.gesture").read_bytes())), dice))


def recipe(dice: Random) -> bytes:
    good = json.loads((manifest.MODELS_DIR / "emotion.recipe.json").read_text())
    return mutate_json(good | {"corpora": good["corpora"][4:6]}, dice)


def use_recipe(path: Path) -> object:
    loaded, folder = Recipe.load(path), path.parent
    clips = [(folder / each.path, [0][:: each.every], range(each.degraded_copies)) for each in loaded.corpora]
    folds = [1 % settings_for(each, loaded.settings).folds for each in DEFAULTS]
    return clips, folds, loaded.label_for("calm"), folder / (loaded.noise or "")


def adapter_recipe(dice: Random) -> bytes:
    good = json.loads((manifest.MODELS_DIR / "words.recipe.json").read_text())
    return mutate_json(good | {"settings": {"epochs": 2}}, dice)


def use_adapter_recipe(path: Path) -> object:
    from readroom.training.adapter_data import AdapterRecipe

    loaded = AdapterRecipe.load(path)
    with suppress(readroom.InputError):  # its corpora are not there
        loaded.lines(path.parent)
    return range(loaded.settings.epochs)


def text_corpus(layout: str, dice: Random, folder: Path) -> None:
    if layout == "mustard":
        line = {"show": "BBT", "speaker": "RAJ", "sarcasm": True, "context": ["So."], "utterance": "Great."}
        put(folder / "sarcasm_data.json", mutate_json({"1": line}, dice))
    elif layout == "goemotions":
        put(folder / "labels.txt", " ".join(name for names in GO_EMOTIONS.values() for name in names).encode())
        put(folder / "train.tsv.gz", mutate_bytes(gzip.compress(b"Great.\t0\tabc\n" * 9, mtime=0), dice))
    else:
        for split in ("train", "dev", "test"):
            put(folder / f"{split}_sent_emo.csv", mutate_file(MELD, dice) if split == "train" else MELD.encode())


def point_series(dice: Random) -> bytes:
    good, names = io.BytesIO(), np.array(["a"])
    np.savez(good, steps=np.ones((4, 13, 3)), offsets=[0, 4], name=names, label=names, subject=names, fps=[30])
    return mutate_zip(good.getvalue(), dice)


def tflite(dice: Random, folder: Path) -> None:
    name = dice.choice(["face_mesh", "face_detector"])  # the second is sparse
    put(folder / f"{name}.tflite", mutate_bytes(Store().original(name).read_bytes(), dice))


def use_tflite(folder: Path) -> object:
    (path,) = folder.iterdir()
    return compiler.convert(manifest.sources()[path.stem], path)


def event_log(dice: Random) -> bytes:
    return mutate_lines([event.to_dict() for event in sample().events], dice)


def use_event_log(path: Path) -> object:
    timeline = readroom.replay(path)
    return timeline.describe(), timeline.emotion(), timeline.to_html(), json.dumps([e.to_dict() for e in timeline])


@cache
def _room() -> readroom.Room:
    return readroom.Room(cues=["nod", "speech"])


@cache
def _records() -> list[Record]:
    first = next(each for each in MediaFile(SAMPLE) if isinstance(each, Frame))
    face = np.random.default_rng(0).uniform(100, 200, (468, 3))
    with TemporaryDirectory() as folder:
        with readroom.Room(cues=["nod", "speech"]) as room, room.record(Path(folder, "good"), lossless=True):
            room.set_speaking(True)
            room.push_frame(cv2.resize(first.bgr, (64, 48)), 0)
            room.push_audio(np.zeros(1600, np.float32), 16000, 0)
            room.push_landmarks([readroom.Landmarks(face=face)], 0.2, width=640, height=480)
            room.flush()
        with Path(folder, "good").open("rb") as file:
            file.readline()
            return list(read_records(file))


def recording(dice: Random) -> bytes:
    records, at = list(_records()), dice.randrange(len(_records()))
    fields, content = records[at]
    if (roll := dice.random()) < 0.6:
        records[at] = Record(mutate_value(fields, dice), content)
    elif roll < 0.8:
        records[at] = Record(fields, mutate_bytes(content, dice))
    whole = FIRST_LINE + b"".join(each.packed() for each in records)
    return whole if roll < 0.8 else mutate_bytes(whole, dice)


def _message(data: str, **fields: Any) -> SimpleNamespace:
    return SimpleNamespace(data=bytes.fromhex(data), **fields)


def ros_picture(dice: Random) -> dict[str, Any]:
    """Returns the fields of a picture's message. They keep their types, which ROS enforces."""
    if dice.random() < 0.3:
        data = mutate_bytes(cv2.imencode(dice.choice([".png", ".jpg"]), PIXELS)[1].tobytes(), dice)
        return {"format": mutate_text("bayer_rggb8; png compressed", dice), "data": data}
    sizes = {"width": 32, "height": 24, "step": 96, "is_bigendian": 0}
    sizes[dice.choice(list(sizes))] = dice.choice([0, 1, 3, 17, 31, 2**16, 2**32 - 1])
    data = PIXELS.tobytes() if dice.random() < 0.7 else mutate_bytes(PIXELS.tobytes(), dice)
    return {"encoding": dice.choice([*images.ENCODINGS, ""]), "data": data, **sizes}


def ros_sound(dice: Random) -> dict[str, Any]:
    form, coding = dice.choice([*audio.SAMPLE_FORMATS, "U8"]), dice.choice(["wave", "mp3", "flac"])
    info = [dice.choice([16000, 16000, 0, 2**32 - 1]), dice.choice([0, 1, 2, 255]), form, coding]
    frames = (b"\xff\xfb\x90\x00" + bytes(413)) * 4  # of MP3
    return {"info": info, "blocks": [mutate_bytes(frames, dice) for _ in range(3)]}


def use_ros_sound(info: list[Any], blocks: list[str]) -> object:
    decoder = audio.SoundDecoder(*info)
    return [decoder.decode(_message(each)) for each in blocks]


def ros_bag(dice: Random, folder: Path) -> None:
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store, kind = cache(get_typestore)(Stores.ROS2_HUMBLE), "sensor_msgs/msg/Image"
    header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](1, 0), "camera")
    raw = bytes(store.serialize_cdr(store.types[kind](header, 24, 32, "bgr8", 0, 96, PIXELS.ravel()), kind))
    with Writer(folder / "bag", version=8, storage_plugin=dice.choice(list(StoragePlugin))) as writer:
        topic = writer.add_connection("/image", kind, typestore=store)
        for index, message in enumerate([raw, mutate_bytes(raw[:48], dice) + raw[48:]]):
            writer.write(topic, 10**9 + index, message)
    if file := dice.choice([None, *sorted((folder / "bag").iterdir())]):
        put(
            file,
            mutate_file(file.read_text(), dice) if file.suffix == ".yaml" else mutate_bytes(file.read_bytes(), dice),
        )


TARGETS = {
    "label_table": one_file("labels.csv", label_table, read_table),
    "replies": arguments(replies, use_reply),
    "predictions": one_file("replies.jsonl", predictions, lambda path: ById(path, ("reply",)).find(_item(False))),
    "questions": arguments(questions, lambda question, options: sample().ask(question, options)),
    "model": one_file("x.model", partial(archive, "v1.model"), use_model),
    "adapter": one_file("x.adapter", partial(archive, "v1.adapter"), use_adapter),
    "gesture": one_file("x.gesture", gesture, lambda path: best_match(Gesture.load(path), REST[None])),
    "recipe": one_file("recipe.json", recipe, use_recipe),
    "point_series": one_file("points.npz", point_series, read_series),
    "tflite": Target(tflite, use_tflite),
    "settings": one_file("readroom.toml", lambda dice: mutate_file(SETTINGS, dice), load_options),
    "event_log": one_file("events.jsonl", event_log, use_event_log),
    "recording": one_file("run.readroom", recording, lambda path: _room().replay(path)),
    "ros_picture": arguments(ros_picture, lambda **fields: images.picture_of(_message(**fields))),
    "ros_sound": arguments(ros_sound, use_ros_sound),
}
for _name in (*ROWS, "meld", "folder"):
    TARGETS[_name] = Target(partial(benchmark, _name), partial(use_benchmark, _name))
for _name in ("meld", "mustard", "goemotions"):
    TARGETS[f"{_name}_corpus"] = Target(partial(text_corpus, _name), partial(read_corpus, _name))
if extras.has("parquet"):
    TARGETS["parquet"] = one_file("test.parquet", parquet, partial(use_benchmark, "atlas"))
if extras.has("train"):
    TARGETS["adapter_recipe"] = one_file("recipe.json", adapter_recipe, use_adapter_recipe)
if extras.has("ros"):
    TARGETS["ros_bag"] = Target(ros_bag, lambda folder: list(BagFile(folder / "bag")))
