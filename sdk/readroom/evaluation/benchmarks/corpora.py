"""Loads labelled clips that have one task: HEMM's FER2013, CREMA-D, RAVDESS, and any labels.csv."""

from collections.abc import Iterator

from readroom.datasets import layouts
from readroom.datasets.label_table import read_labels, whole_number
from readroom.datasets.tables import locate, plain, read_rows
from readroom.evaluation.items import Ask, Benchmark, Data, Item
from readroom.evaluation.metrics import ACCURACY, WEIGHTED_ACCURACY, WEIGHTED_F1

FER_LABELS = ("angry", "disgust", "fear", "happy", "neutral", "sad", "surprise")
QUESTION = "What emotion does the person show?"


def hemm(data: Data) -> Iterator[Item]:
    root = next((each for each in (locate(data.path, "face_emotion"), data.path) if each.is_dir()), data.path)
    files = [path for label in FER_LABELS for path in layouts.media_files(locate(root, label))]
    if not files:
        raise data.wrong_layout(f"face_emotion/<label>/<image>, with the labels {', '.join(FER_LABELS)}")
    ask = Ask("emotion", QUESTION, FER_LABELS)
    for path in files:
        name = path.relative_to(root)
        yield Item(name.as_posix(), "face_emotion", ask, (plain(name.parts[0]),), (path,), "FER2013")


def crema_d(data: Data) -> Iterator[Item]:
    clips = layouts.by_name(layouts.media_files(data.path), layouts.crema_d)
    if not clips:
        raise data.wrong_layout("clips named like 1001_DFA_ANG_XX.flv, in any folders")
    people, table = {}, locate(data.path, "VideoDemographics.csv")
    for row in read_rows(table, ("ActorID", "Age", "Sex", "Race")) if table.is_file() else ():
        people[whole_number(row.text("ActorID"))] = _person(row.text("Sex"), row.text("Age"), row.text("Race"))
    ask = Ask("emotion", QUESTION, tuple(layouts.CREMA_D.values()))
    for clip in clips:
        person = people.get(clip.subject, {})
        yield Item(clip.path.stem, "emotion", ask, (clip.label,), (clip.path,), "CREMA-D", person=person)


def ravdess(data: Data) -> Iterator[Item]:
    clips = layouts.by_name(layouts.media_files(data.path), layouts.ravdess)
    if not clips:
        raise data.wrong_layout("clips named like 01-01-05-01-02-01-12.mp4 or .wav, in any folders")
    ask = Ask("emotion", QUESTION, tuple(dict.fromkeys(layouts.RAVDESS)))
    for clip in clips:
        person = {"sex": "male" if int(clip.subject) % 2 else "female"}
        yield Item(clip.path.stem, "emotion", ask, (clip.label,), (clip.path,), "RAVDESS", person=person)


def folder(data: Data) -> Iterator[Item | str]:
    table = data.files("a labels.csv with the columns path and label", "labels.csv")[0]
    rows = list(read_labels(table, ("path", "label")))
    ask = Ask("label", QUESTION, tuple(sorted({plain(row.text("label")) for row in rows if row.text("path")} - {""})))
    source = table.absolute().parent.name
    for row in rows:
        path, label = row.text("path"), row.text("label")
        if not path or not label:
            yield f"{row.place}: no path or no label"
            continue
        media, refusal = data.clips(path)
        person = _person(row.text("sex") or row.text("gender"), row.text("age"), row.text("ethnicity"))
        yield Item(path, "label", ask, (plain(label),), media, source, person=person, refusal=refusal)


def _person(sex: str, age: str, ethnicity: str) -> dict[str, str]:
    """Returns the groups by which errors are reported. An age in years becomes its decade."""
    if (years := whole_number(age)).isdecimal() and len(years) <= 3:
        decade = int(years) // 10 * 10
        age = f"{decade} to {decade + 9}"
    return {"sex": plain(sex), "age": plain(age), "ethnicity": plain(ethnicity)}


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
