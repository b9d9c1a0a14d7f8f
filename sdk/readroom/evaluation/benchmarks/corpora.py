"""Labelled clips with one task: HEMM's FER2013, CREMA-D, RAVDESS, and any labels.csv."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from readroom.datasets import layouts
from readroom.datasets.label_table import read_labels, whole_number
from readroom.datasets.paths import locate
from readroom.datasets.tables import read_rows
from readroom.evaluation.items import Ask, Benchmark, Data, Item
from readroom.evaluation.metrics import ACCURACY, WEIGHTED_ACCURACY, WEIGHTED_F1
from readroom.evaluation.replies import plain

FER_LABELS = ("angry", "disgust", "fear", "happy", "neutral", "sad", "surprise")
QUESTION = "What emotion does the person show?"


def hemm(data: Data) -> Iterator[Item]:
    root = next((each for each in (locate(data.path, "face_emotion"), data.path) if each.is_dir()), data.path)
    files = [path for label in FER_LABELS for path in layouts.media_files(locate(root, label))]
    if not files:
        raise data.wrong_layout(f"face_emotion/<label>/<image>, with the labels {', '.join(FER_LABELS)}")
    for path in files:
        name = path.relative_to(root)
        yield Item(
            name.as_posix(),
            "face_emotion",
            Ask("emotion", QUESTION, FER_LABELS),
            (plain(name.parts[0]),),
            (path,),
            "FER2013",
        )


def crema_d(data: Data) -> Iterator[Item]:
    clips = layouts.by_name(layouts.media_files(data.path), layouts.crema_d)
    if not clips:
        raise data.wrong_layout("clips named like 1001_DFA_ANG_XX.flv, in any folders")
    people, table = {}, locate(data.path, "VideoDemographics.csv")
    for row in read_rows(table, ("ActorID", "Age", "Sex", "Race")) if table.is_file() else ():
        people[whole_number(row.text("ActorID"))] = _person(
            {"sex": row.text("Sex"), "age": row.text("Age"), "ethnicity": row.text("Race")}
        )
    ask = Ask("emotion", QUESTION, tuple(layouts.CREMA_D.values()))
    for clip in clips:
        yield Item(
            clip.path.stem, "emotion", ask, (clip.label,), (clip.path,), "CREMA-D", person=people.get(clip.subject, {})
        )


def ravdess(data: Data) -> Iterator[Item]:
    clips = layouts.by_name(layouts.media_files(data.path), layouts.ravdess)
    if not clips:
        raise data.wrong_layout("clips named like 01-01-05-01-02-01-12.mp4 or .wav, in any folders")
    ask = Ask("emotion", QUESTION, tuple(dict.fromkeys(layouts.RAVDESS)))
    for clip in clips:
        person = {"sex": "male" if int(clip.subject) % 2 else "female"}
        yield Item(clip.path.stem, "emotion", ask, (clip.label,), (clip.path,), "RAVDESS", person=person)


def folder(data: Data) -> Iterator[Item | str]:
    table: Path = data.files("a labels.csv with the columns path and label", "labels.csv")[0]
    rows = list(read_labels(table, ("path", "label")))
    ask = Ask("label", QUESTION, tuple(sorted({plain(row.text("label")) for row in rows if row.text("path")} - {""})))
    for row in rows:
        if not row.text("path") or not row.text("label"):
            yield f"{row.place}: no path or no label"
            continue
        media, refusal = data.clips(row.text("path"))
        person = _person(
            {"sex": row.text("sex") or row.text("gender"), "age": row.text("age"), "ethnicity": row.text("ethnicity")}
        )
        yield Item(
            row.text("path"),
            "label",
            ask,
            (plain(row.text("label")),),
            media,
            table.absolute().parent.name,
            (),
            person,
            refusal,
        )


def _person(stated: Mapping[str, str]) -> dict[str, str]:
    """An age in years becomes its decade."""
    found = {name: plain(value) for name, value in stated.items()}
    years = whole_number(found["age"])
    if not years.isdecimal() or len(years) > 3:
        return found
    return found | {"age": f"{int(years) // 10 * 10} to {int(years) // 10 * 10 + 9}"}


METRICS = [ACCURACY, WEIGHTED_ACCURACY, WEIGHTED_F1]
HEMM = Benchmark(
    "HEMM, FER2013",
    hemm,
    lambda task: METRICS,
    notes=["HEMM's own metric is BARTScore, so this accuracy does not compare with its table."],
    hears_words=False,
)
CREMA_D = Benchmark("CREMA-D", crema_d, lambda task: METRICS, hears_words=False)
RAVDESS = Benchmark(
    "RAVDESS",
    ravdess,
    lambda task: METRICS,
    published={"emotion": {"wav2vec2, voice": 0.818, "MAE-DFER, face": 0.756, "HiCMAE, both": 0.88}},
    notes=["Calm counts as neutral here. The published scores are for eight classes, on actors not trained on."],
    hears_words=False,
)
FOLDER = Benchmark("Labelled clips", folder, lambda task: METRICS)
