"""Measures how much of what people really do each cue finds. talking.py counts the false events."""

from benchmarks import body_cues, engagement
from readroom.sources.media_file import MediaFile
from testbed import face_cues, gestures
from testbed.shared_data import CLIPS, Runner, Tally, publish, table
from testbed.speech_detection import speech_detection

PHOTOS = {"drone": "Drone photos", "hagrid": "HaGRID photos"}
DELIBERATE = [("wave.mp4", "wave"), ("nod.mp4", "nod"), ("shake.mp4", "head_shake")]
DELIBERATE += [("nod.mp4", "yes_no"), ("shake.mp4", "yes_no")]


def share(count: int, total: int) -> str:
    """Returns a count in words, such as "3 of 4 (75%)"."""
    return f"{count} of {total} ({count / total:.0%})" if total else "none"


def row(cue: str, data: str, everyone: Tally, held_out: Tally) -> list[object]:
    """Returns one row of the table of real recordings."""
    found = (share(each.hits, each.hits + each.missed) for each in (everyone, held_out))
    return [f"`{cue}`", data, *found, share(everyone.false, everyone.others)]


def on_real_recordings() -> str:
    """Returns the table of cues that are scored on clips, photos and webcam poses."""
    smiles, smile_accuracy, yaw_error, photos = face_cues.genki()
    webcam, waving = gestures.webcam()
    measured = [(cue, "J-HMDB clips", each) for cue, each in gestures.actions().items()]
    measured += [(cue, "Webcam pose series", each) for cue, each in webcam.items()]
    measured += [(cue, PHOTOS[data], each) for (cue, data), each in gestures.photos().items()]
    rows = [row(cue, data, each.everyone, each.held_out) for cue, data, each in sorted(measured, key=lambda x: x[:2])]
    rows.append(row("smile", "GENKI photos", smiles, smiles))
    rows.append(row("eyes_closed", "CEW and GENKI photos", face_cues.closed_eyes(), Tally()))
    text = table(["Cue", "Data", "Found", "Of those, held out", "Fires on others"], rows)
    text += (
        f"\n\nIn the waving webcam series, `wave` is on for {waving:.0%} of the time. On {photos} GENKI photos, smiles "
    )
    return text + f"are {smile_accuracy:.1%} right, and head yaw is off by {yaw_error:.1f}° on average."


def deliberate() -> str:
    """Returns how many events each clip of a deliberate gesture gives, and how soon."""
    runner, rows = Runner(cues_only=True), []
    for name, cue in DELIBERATE:
        events = [each for each in runner.events(MediaFile(CLIPS / name)) if each.type == cue and each.phase != "end"]
        delay = f", after {events[0].t - events[0].onset:.2f} s" if events else ""
        rows.append(f"- {name}: {len(events)} `{cue}`{delay}")
    return "\n".join(rows)


def on_measurements() -> str:
    """Returns the table of cues that are scored on other people's measurements, without our networks."""
    engaged, right, faces = engagement.measure()
    measured = {
        "speech": ("TEN VAD, 10 ms frames", speech_detection()),
        "blink": ("EyeBlink8, dlib's eye aspect", face_cues.blinks()),
        "engagement": ("ROS4HRI bags, `engaged`", engaged),
    } | {cue: ("Kinect skeletons", tally) for cue, tally in body_cues.measure().items()}
    rows = []
    for cue, (data, tally) in measured.items():
        rate = f"{60 * tally.false / tally.minutes:.0f}" if tally.minutes and cue != "speech" else "-"
        name, comma, remark = cue.partition(",")
        figures = (f"{each:.2f}" for each in (tally.precision, tally.recall, tally.f1))
        rows.append([f"`{name}`{comma}{remark}", data, tally.hits + tally.missed, *figures, rate])
    text = table(["Cue", "Data", "Count", "Precision", "Recall", "F1", "False an hour"], rows)
    return text + f"\n\nIn the ROS4HRI bags, {right} of {faces} faces get the expected level."


def main() -> None:
    publish("found", on_real_recordings())
    publish("deliberate", deliberate())
    publish("measurements", on_measurements())


if __name__ == "__main__":
    main()
