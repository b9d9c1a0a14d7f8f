"""One function for each parser. It mutates a good input, in an empty folder, and uses what the parser makes of it."""

import io
import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from random import Random
from types import SimpleNamespace
from typing import Any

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
from readroom.evaluation.selection import Selection
from readroom.language.adapter import Adapter
from readroom.recording.records import FIRST_LINE, Record, read_records
from readroom.runtime import compiler, manifest
from readroom.runtime.store import Store
from readroom.settings import load_options
from readroom.sources.media_file import MediaFile
from readroom.sources.ros import audio, images
from readroom.testing import SAMPLE
from readroom.training.lines import read_corpus
from readroom.training.point_series import read_series
from readroom.training.recipe import Recipe
from readroom.training.settings import DEFAULTS, settings_for

Target = Callable[[Random, Path], object]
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


def put(path: Path, content: bytes) -> Path:
    path.write_bytes(content)
    return path


@cache
def sample() -> readroom.Timeline:
    return readroom.replay(SAMPLE)


def label_table(dice: Random, folder: Path) -> object:
    return read_table(put(folder / "labels.csv", mutate_file(LABELS.replace(",", dice.choice(",;\t")), dice)))


def parquet(dice: Random, folder: Path) -> object:
    import pyarrow.parquet

    path = folder / "test.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([ROWS["atlas"][1]] * 3), path)
    return _items("atlas", put(path, mutate_bytes(path.read_bytes(), dice)))


def benchmark(name: str, dice: Random, folder: Path) -> object:
    if name in ROWS:
        file, row = ROWS[name]
        put(folder / file, (mutate_lines if file.endswith(".jsonl") else mutate_json)([row, row], dice))
    else:
        file, text = ("test_sent_emo.csv", MELD) if name == "meld" else ("labels.csv", LABELS)
        put(folder / file, mutate_file(text, dice))
    return _items(name, folder)


def _items(name: str, path: Path) -> object:
    items = Selection(BENCHMARKS[name], Data(path), (), None, None, False).items()
    return [BENCHMARKS[name].parse(REPLIES[0], item) for item in items]


def replies(dice: Random, folder: Path) -> object:
    ask = Ask("emotion", "How?", ("Joyful", "Calm and quite at ease with it"), dice.random() < 0.5)
    item, reply = Item("1", "task", ask, ("A",), letters=("A", "B")), mutate_text(dice.choice(REPLIES), dice)
    table = put(folder / "replies.jsonl", mutate_lines([{"id": 1, "task": "task", "reply": ["A"]}] * 2, dice))
    return [each.parse(reply, item) for each in BENCHMARKS.values()], ById(table, ("reply",)).find(item)


def questions(dice: Random, folder: Path) -> object:
    question, options = dice.choice(QUESTIONS), dice.choice(OPTIONS)
    if options and dice.random() < 0.5:
        return sample().ask(question, [mutate_text(options[0], dice), *options[1:]])
    return sample().ask(mutate_text(question, dice), options)


def model(dice: Random, folder: Path) -> object:
    loaded = Model.load(put(folder / "x.model", mutate_zip((STORED / "v1.model").read_bytes(), dice)))
    return " ".join(loaded.labels), [
        part.scale * np.array(part.bias or 0, np.float32) for part in loaded.parts.values()
    ]


def adapter(dice: Random, folder: Path) -> object:
    loaded = Adapter.load(put(folder / "x.adapter", mutate_zip((STORED / "v1.adapter").read_bytes(), dice)))
    tasks = [(" ".join(labels), loaded.scales[task] * 0.5) for task, labels in loaded.tasks.items()]
    return tasks, " ".join(loaded.inputs.backbones), sum(loaded.inputs.descriptors.values())


def recipe(dice: Random, folder: Path) -> object:
    good = json.loads((manifest.MODELS_DIR / "emotion.recipe.json").read_text())
    loaded = Recipe.load(put(folder / "recipe.json", mutate_json(good | {"corpora": good["corpora"][4:6]}, dice)))
    clips = [(folder / each.path, [0][:: each.every], range(each.degraded_copies)) for each in loaded.corpora]
    folds = [1 % settings_for(each, loaded.settings).folds for each in DEFAULTS]
    return clips, folds, loaded.label_for("calm"), folder / (loaded.noise or "")


def adapter_recipe(dice: Random, folder: Path) -> object:
    from readroom.training.adapter_data import AdapterRecipe

    good = json.loads((manifest.MODELS_DIR / "words.recipe.json").read_text()) | {"settings": {"epochs": 2}}
    loaded = AdapterRecipe.load(put(folder / "recipe.json", mutate_json(good, dice)))
    return range(loaded.settings.epochs), loaded.lines(folder)


def text_corpus(dice: Random, folder: Path) -> object:
    import gzip

    for split in ("train", "dev", "test"):
        put(folder / f"{split}_sent_emo.csv", mutate_file(MELD, dice) if split == "train" else MELD.encode())
    line = {"show": "BBT", "speaker": "RAJ", "sarcasm": True, "context": ["So."], "utterance": "Great."}
    put(folder / "sarcasm_data.json", mutate_json({"1": line}, dice))
    put(folder / "labels.txt", b"joy")
    put(folder / "train.tsv.gz", mutate_bytes(gzip.compress(b"Great.\t0\tabc\n" * 9, mtime=0), dice))
    return read_corpus(dice.choice(["meld", "mustard", "goemotions"]), folder)


def point_series(dice: Random, folder: Path) -> object:
    good, names = io.BytesIO(), np.array(["a"])
    np.savez(good, steps=np.ones((4, 13, 3)), offsets=[0, 4], name=names, label=names, subject=names, fps=[30])
    return read_series(put(folder / "points.npz", mutate_zip(good.getvalue(), dice)))


def tflite(dice: Random, folder: Path) -> object:
    name = dice.choice(["face_mesh", "face_detector"])  # the second is sparse
    content = mutate_bytes(Store().original(name).read_bytes(), dice)
    return compiler.convert(manifest.sources()[name], put(folder / "x.tflite", content))


def settings(dice: Random, folder: Path) -> object:
    return load_options(put(folder / "readroom.toml", mutate_file(SETTINGS, dice)))


def event_log(dice: Random, folder: Path) -> object:
    rows = [event.to_dict() for event in sample().events]
    timeline = readroom.replay(put(folder / "events.jsonl", mutate_lines(rows, dice)))
    return timeline.describe(), timeline.emotion(), timeline.to_html(), json.dumps([e.to_dict() for e in timeline])


@cache
def _room() -> readroom.Room:
    return readroom.Room(cues=["nod", "speech"])


_RECORDS: list[Record] = []


def recording(dice: Random, folder: Path) -> object:
    if not _RECORDS:
        first = next(each for each in MediaFile(SAMPLE) if isinstance(each, Frame))
        face = np.random.default_rng(0).uniform(100, 200, (468, 3))
        with readroom.Room(cues=["nod", "speech"]) as room, room.record(folder / "good", lossless=True):
            room.set_speaking(True)
            room.push_frame(cv2.resize(first.bgr, (64, 48)), 0)
            room.push_audio(np.zeros(1600, np.float32), 16000, 0)
            room.push_landmarks([readroom.Landmarks(face=face)], 0.2, width=640, height=480)
            room.flush()
        with (folder / "good").open("rb") as file:
            file.readline()
            _RECORDS.extend(read_records(file))
    records, at = list(_RECORDS), dice.randrange(len(_RECORDS))
    fields, content = records[at]
    if (roll := dice.random()) < 0.6:
        records[at] = Record(mutate_value(fields, dice), content)
    elif roll < 0.8:
        records[at] = Record(fields, mutate_bytes(content, dice))
    whole = FIRST_LINE + b"".join(each.packed() for each in records)
    return _room().replay(put(folder / "run.readroom", whole if roll < 0.8 else mutate_bytes(whole, dice)))


def ros_picture(dice: Random, folder: Path) -> object:
    """A message's fields keep their types, which ROS enforces."""
    if dice.random() < 0.3:
        data = mutate_bytes(cv2.imencode(dice.choice([".png", ".jpg"]), PIXELS)[1].tobytes(), dice)
        return images.picture_of(SimpleNamespace(format=mutate_text("bayer_rggb8; png compressed", dice), data=data))
    sizes = {"width": 32, "height": 24, "step": 96, "is_bigendian": 0}
    sizes[dice.choice(list(sizes))] = dice.choice([0, 1, 3, 17, 31, 2**16, 2**32 - 1])
    data = PIXELS.tobytes() if dice.random() < 0.7 else mutate_bytes(PIXELS.tobytes(), dice)
    return images.picture_of(SimpleNamespace(encoding=dice.choice([*images.ENCODINGS, ""]), data=data, **sizes))


def ros_sound(dice: Random, folder: Path) -> object:
    form, coding = dice.choice([*audio.SAMPLE_FORMATS, "U8"]), dice.choice(["wave", "mp3", "flac"])
    decoder = audio.SoundDecoder(dice.choice([16000, 16000, 0, 2**32 - 1]), dice.choice([0, 1, 2, 255]), form, coding)
    frames = (b"\xff\xfb\x90\x00" + bytes(413)) * 4  # of MP3
    return [decoder.decode(SimpleNamespace(data=mutate_bytes(frames, dice))) for _ in range(3)]


def ros_bag(dice: Random, folder: Path) -> object:
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    from readroom.sources.ros.bag_file import BagFile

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
    return list(BagFile(folder / "bag"))


_PLAIN: list[Target] = [label_table, replies, questions, model, adapter, recipe, text_corpus, point_series, tflite]
_PLAIN += [settings, event_log, recording, ros_picture, ros_sound]
_PLAIN += [parquet] * extras.has("parquet") + [adapter_recipe] * extras.has("train") + [ros_bag] * extras.has("ros")
TARGETS: dict[str, Target] = {each.__name__: each for each in _PLAIN}
TARGETS |= {name: partial(benchmark, name) for name in (*ROWS, "meld", "folder")}
