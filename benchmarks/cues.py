"""Every cue against whatever labelled data there is for it."""

import body_cues
import conversation
import engagement
import face_cues
from readroom.pipeline.plan import BEHAVIOR, BUILT_IN, LANGUAGE
from shared_data import Tally, publish, table


def row(cue: str, data: str, tally: Tally) -> list[object]:
    rate = f"{tally.false / tally.minutes:.2f}" if tally.minutes and cue != "speech" else "-"
    figures = (f"{each:.2f}" for each in (tally.precision, tally.recall, tally.f1))
    name, comma, remark = cue.partition(",")
    return [f"`{name}`{comma}{remark}", data, tally.hits + tally.missed, *figures, rate]


def main() -> None:
    smiles, smile_accuracy, yaw_error, photos = face_cues.genki()
    engaged, right, faces = engagement.measure()
    measured = {
        "speech": ("TEN VAD, 10 ms frames", conversation.speech_detection()),
        "smile": ("GENKI photos", smiles),
        "eyes_closed": ("CEW and GENKI photos", face_cues.closed_eyes()),
        "blink": ("EyeBlink8, dlib's eye aspect", face_cues.blinks()),
        "engagement": ("ROS4HRI bags, `engaged`", engaged),
    } | {cue: ("Kinect skeletons", tally) for cue, tally in body_cues.measure().items()}
    rows = [row(cue, *result) for cue, result in measured.items()]
    rest = sorted(BUILT_IN - BEHAVIOR - LANGUAGE - measured.keys() - {"turn_end"})
    rows += [[f"`{cue}`", "no labelled data", *[""] * 5] for cue in rest]
    text = table(["Cue", "Data", "Count", "Precision", "Recall", "F1", "False a minute"], rows)
    text += f"\n\nOn {photos} GENKI photos, smiles are {smile_accuracy:.1%} right, and head yaw is off by "
    text += f"{yaw_error:.1f}° on average.\nIn the ROS4HRI bags, {right} of {faces} faces get the expected level."
    publish("accuracy.md", "cues", text)


if __name__ == "__main__":
    main()
