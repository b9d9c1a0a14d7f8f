"""Lists the benchmarks. Each has a file with its layout, its rules and its published scores."""

from readroom.evaluation.benchmarks import atlas, bqa, corpora, humanvbench, meld, mme_emotion
from readroom.evaluation.items import Benchmark

BENCHMARKS: dict[str, Benchmark] = {
    "humanvbench": humanvbench.BENCHMARK,
    "atlas": atlas.BENCHMARK,
    "bqa": bqa.BENCHMARK,
    "mme-emotion": mme_emotion.BENCHMARK,
    "hemm": corpora.HEMM,
    "cremad": corpora.CREMA_D,
    "ravdess": corpora.RAVDESS,
    "meld": meld.BENCHMARK,
    "folder": corpora.FOLDER,
}
