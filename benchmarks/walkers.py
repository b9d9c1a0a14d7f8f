"""Counts the gestures and answers of people who only walk by, of which there should be none."""

from collections import Counter
from collections.abc import Iterable

from readroom.core.items import Frame, Sound
from readroom.sources.media_file import MediaFile
from testbed.shared_data import CLIPS, DATA, Runner, publish, table
from testbed.walkers import GESTURES, bobbing

MAX_PEOPLE = 12
HELD_OUT = ("street", "campus")  # no rule was set on these
SCENES = ("mall", "crossing", "doorway", *HELD_OUT)


def row(runner: Runner, title: str, pieces: Iterable[Frame | Sound]) -> list[object]:
    """Returns a clip's seconds, its people, and the gestures that they gave."""
    events = runner.events(pieces)
    begun = Counter(event.type for event in events if event.phase != "end")
    gestures = ", ".join(f"{begun[name]} `{name}`" for name in GESTURES if begun[name])
    return [title, round(events[-1].t) if events else 0, begun["presence"], gestures or "none"]


def main() -> None:
    runner, rows = Runner(cues=GESTURES, max_people=MAX_PEOPLE), []
    for name in SCENES:
        title = f"{name} (held out)" if name in HELD_OUT else name
        rows.append(row(runner, title, MediaFile(DATA / f"video/scenes/{name}.mp4")))
    rows.append(row(runner, "a close-up, made to bob and sway", bobbing(MediaFile(CLIPS / "still.mp4"))))
    publish("walkers", table(["Scene", "Seconds", "People", "Gestures"], rows))


if __name__ == "__main__":
    main()
