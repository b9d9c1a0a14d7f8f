"""Teaches classes of five data sets from one person's five examples, and looks for them in everyone else's.

    python -m benchmarks.teaching                  # the classes and people that the method was not chosen on
    python -m benchmarks.teaching --development    # those that it was chosen on

The drone's photos name nobody. drone_people.csv has a letter for each photo of a class, model-labelled by clothes, and
`?` for someone too small to tell, who never teaches.
"""

import csv
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.body_cues import frames_of
from benchmarks.talking import FOLDER as TALKING
from benchmarks.talking import rate
from readroom import InputError
from readroom.core.items import Frame
from readroom.core.options import Options
from readroom.sources.media_file import MediaFile
from readroom.training.point_series import Series, read_series
from readroom.training.teach import learn
from readroom.training.teach_takes import Take, Watcher
from testbed.gestures import WEBCAM_FPS, webcam_series
from testbed.shared_data import DATA, Runner, Tally, is_held_out, labelled, publish, table

EXAMPLES = 5
FEW_OTHERS = 5
WEBCAM_CLIP_S = 3
MAX_WEBCAM_CLIPS = 10  # cut from each series
CONDITIONS = ("all", "few", "none")  # of others: one take of each other class, five of those, none
NO_GESTURE = {"no_gesture", "body-no_class", "hand-no_class", "idle", "sitting", "standing"}
NO_GESTURE |= {"right_posture", "false_posture"}
UTD_DEVELOPMENT = {"1", "3", "5"}
WEBCAM_DEVELOPMENT = {"p2", "p3", "p6", "p7"}
WEBCAM_DEVELOPMENT_CLASSES = {"wave", "body_sway"}


@dataclass(frozen=True, eq=False)
class Performance:
    """Holds one labelled photo or clip, whose frames are read when they are needed."""

    label: str
    person: str
    frames: Callable[[], Iterable[Frame]]


@dataclass(frozen=True)
class Lesson:
    """Holds what one gesture is taught from, and what it is then tested on."""

    label: str
    examples: list[Performance]
    others: list[Performance]
    tests: list[Performance]


def classes(items: list[Performance], development: bool) -> list[str]:
    """Returns every other class: one half for development, and the other for the published figures."""
    return sorted({item.label for item in items} - NO_GESTURE)[0 if development else 1 :: 2]


def lesson(label: str, own: list[Performance], tests: list[Performance]) -> Lesson:
    """Returns a lesson from one teacher's own takes: five of this class, and one of each other."""
    others = {item.label: item for item in own if item.label != label}
    return Lesson(label, [item for item in own if item.label == label][:EXAMPLES], list(others.values()), tests)


def by_person(items: list[Performance], label: str) -> Iterator[Lesson]:
    """Yields a lesson by each person who has five examples or, if nobody has, by those with most."""
    counts = Counter(item.person for item in items if item.label == label and item.person != "?")
    for teacher in sorted(each for each in counts if counts[each] >= min(EXAMPLES, max(counts.values()))):
        own = [item for item in items if item.person == teacher]
        yield lesson(label, own, [item for item in items if item.person != teacher])


def pictures(path: Path) -> Iterator[Frame]:
    return (piece for piece in MediaFile(path) if isinstance(piece, Frame))


def photos(name: str) -> dict[str, list[Callable[[], Iterable[Frame]]]]:
    found: dict[str, list[Callable[[], Iterable[Frame]]]] = defaultdict(list)
    for row in labelled(folder := DATA / "photos" / name):
        found[row["label"]].append(partial(pictures, folder / row["path"]))
    return found


def hagrid(development: bool) -> list[Lesson]:
    """Returns lessons from the first five photos of each class, and from the last five. Each is of another person."""
    items = [
        Performance(label, str(n), each) for label, files in photos("hagrid").items() for n, each in enumerate(files)
    ]
    return [
        lesson(label, [x for x in items if int(x.person) in own], [x for x in items if int(x.person) not in own])
        for label in classes(items, development)
        for own in (range(5), range(7, 12))
    ]


def drone(vocabulary: str, development: bool) -> list[Lesson]:
    """Returns the lessons of the drone's "hand" signs, or of its "body" poses."""
    with Path(__file__).with_name("drone_people.csv").open(newline="") as file:
        people = {row["label"]: row["people"] for row in csv.DictReader(file)}
    items = [
        Performance(label, person, each)
        for label, files in photos("drone").items()
        for person, each in zip(people[label], files, strict=True)
        if label.startswith(vocabulary)
    ]
    return [each for label in classes(items, development) for each in by_person(items, label)]


def projected(series: Series, seed: int) -> Iterator[Frame]:
    return frames_of(series, 15, np.random.default_rng(seed))


def utd_mhad(development: bool) -> list[Lesson]:
    """Returns the lessons of UTD-MHAD, in which each person made each movement four times."""
    items = [
        Performance(each.label, each.subject, partial(projected, each, seed))
        for seed, each in enumerate(read_series(DATA / "bodies/utd_mhad.npz"))
        if (each.subject in UTD_DEVELOPMENT) == development
    ]
    return [each for label in classes(items, development) for each in by_person(items, label)]


def webcam(development: bool) -> list[Lesson]:
    """Returns lessons of series cut into clips. A class that only one person shows is tested on their later clips."""
    items, length = [], WEBCAM_CLIP_S * WEBCAM_FPS
    for label, person, frames in webcam_series():
        is_chosen_on = person in WEBCAM_DEVELOPMENT and label in WEBCAM_DEVELOPMENT_CLASSES
        if person in WEBCAM_DEVELOPMENT if development else not is_chosen_on:
            for start in range(0, MAX_WEBCAM_CLIPS * length, length)[: len(frames) // length]:
                items.append(Performance(str(label), str(person), partial(iter, frames[start : start + length])))
    lessons: list[Lesson] = []
    for label in sorted(WEBCAM_DEVELOPMENT_CLASSES if development else {item.label for item in items} - NO_GESTURE):
        teachers = sorted({item.person for item in items if item.label == label})
        if len(teachers) > 1:
            lessons += by_person(items, label)
        else:
            alone = lesson(label, [item for item in items if item.person == teachers[0]], [])
            lessons.append(replace(alone, tests=[item for item in items if item not in alone.examples + alone.others]))
    return lessons


SETS: dict[str, Callable[[bool], list[Lesson]]] = {
    "HaGRID, hand signs": hagrid,
    "Drone, hand signs": partial(drone, "hand"),
    "Drone, body poses": partial(drone, "body"),
    "UTD-MHAD, movements": utd_mhad,
    "Webcam poses, movements": webcam,
}


def teach(lessons: list[Lesson], prefix: str, folder: Path) -> dict[tuple[int, str], Path]:
    """Returns the file of each lesson in each condition. One that is refused has none, and so finds nothing."""
    watcher, files = Watcher(Options()), {}

    @cache
    def take(item: Performance) -> Take:
        return watcher.watch("", item.frames())

    for number, each in enumerate(lessons):
        few = [each.others[n] for n in np.random.default_rng(number).permutation(len(each.others))[:FEW_OTHERS]]
        for condition, others in zip(CONDITIONS, (each.others, few, [])):
            name = f"{prefix}_{number}_{condition}"
            try:
                gesture = learn(name, list(map(take, each.examples)), list(map(take, others)))
            except InputError as error:
                print(f"{each.label} was refused: {error}", file=sys.stderr)
                continue
            files[number, condition] = folder / name
            gesture.save(folder / name)
    return files


def score(lessons: list[Lesson], files: dict[tuple[int, str], Path]) -> dict[str, dict[str, Tally]]:
    """Returns a tally for each condition and class. A take is found if the event starts anywhere in it."""
    tallies: dict[str, dict[str, Tally]] = {condition: defaultdict(Tally) for condition in CONDITIONS}
    testing = defaultdict(list)
    for number, each in enumerate(lessons):
        for item in each.tests:
            testing[item].append(number)

    @cache
    def runner(*numbers: int) -> Runner:
        return Runner(cues=[], gestures=[file for (number, _), file in files.items() if number in numbers])

    for item, numbers in testing.items():
        found = {event.type for event in runner(*numbers).events(item.frames())}
        for number, condition in ((number, condition) for number in numbers for condition in CONDITIONS):
            label, file = lessons[number].label, files.get((number, condition))
            tallies[condition][label].add(item.label == label, file is not None and file.name in found)
    return tallies


def in_talk(files: list[Path], development: bool) -> tuple[Counter[str], Counter[str], float, float]:
    """Returns each gesture's events among all talkers and among the held-out ones, and the hours of each."""
    runner = Runner(cues=["speech"], gestures=files)
    everyone, held_out, hours, held_out_hours = Counter[str](), Counter[str](), 0.0, 0.0
    for row in (row for row in labelled(TALKING) if not (development and is_held_out(row["subject"]))):
        events = runner.events(MediaFile(TALKING / row["path"]))
        started = [event.type for event in events if event.phase == "start"]
        everyone.update(started)
        hours += events[-1].t / 3600 if events else 0
        if is_held_out(row["subject"]):
            held_out.update(started)
            held_out_hours += events[-1].t / 3600 if events else 0
    return everyone, held_out, hours, held_out_hours


def main(development: bool, folder: Path) -> None:
    f1s: dict[str, dict[str, list[float]]] = {}
    talkers: dict[str, list[tuple[str, Path]]] = {}
    details = []
    for index, (title, make) in enumerate(SETS.items()):
        lessons = make(development)
        files = teach(lessons, f"set{index}", folder)
        tallies = score(lessons, files)
        f1s[title] = {condition: [each.f1 for each in tallies[condition].values()] for condition in CONDITIONS}
        firsts = {each.label: number for number, each in reversed(list(enumerate(lessons)))}
        talkers[title] = [(label, files[n, "none"]) for label, n in sorted(firsts.items()) if (n, "none") in files]
        details.append([title, ", ".join(f"{label} {each.f1:.2f}" for label, each in tallies["all"].items())])
        print(title, {condition: dict(each) for condition, each in tallies.items()}, file=sys.stderr, flush=True)
    f1s["**All**"] = {condition: [f1 for each in f1s.values() for f1 in each[condition]] for condition in CONDITIONS}
    rows = [[title, len(each["all"]), *(f"{np.median(x):.2f}" for x in each.values())] for title, each in f1s.items()]
    header = ["Set", "Classes", "One of each other class", "Five others", "None"]
    publish("teaching", table(header, rows))
    print(table(["Set", "F1 of each class"], details))

    found = [each for some in talkers.values() for each in some]
    everyone, held_out, hours, held_out_hours = in_talk([file for _, file in found], development)
    counts = sorted((everyone[file.name], label) for label, file in found)
    text = f"{sum(count / hours < 6 for count, _ in counts)} of {len(counts)} give under 6 an hour. "
    text += f"The mean is {sum(count for count, _ in counts) / len(found) / hours:.1f}"
    if held_out_hours:
        mean = sum(held_out[file.name] for _, file in found) / len(found) / held_out_hours
        text += f", and {mean:.1f} for the held-out people"
    publish("teaching-talk", f"{text}. The worst, {counts[-1][1]}, gives {rate(counts[-1][0], hours)}.")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        main("--development" in sys.argv, Path(scratch))
