"""Chooses which of a benchmark's items a run takes."""

import random
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from readroom.core.errors import InputError
from readroom.datasets.tables import key
from readroom.evaluation.by_id import ById
from readroom.evaluation.items import Benchmark, Data, Item

MOST_SKIPPED_ROWS_LISTED = 50


class ItemSelection:
    """Holds the chosen items.

    Making it reads the annotations once, so that a wrong layout is refused before any clip is read.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        data: Data,
        names: Collection[str],
        limit: int | None,
        transcripts: ById | None,
        words_only: bool,
    ) -> None:
        self._benchmark, self._data, self._limit = benchmark, data, limit
        self._transcripts, self._words_only = transcripts, words_only
        self._names = {key(each) for each in ([names] if isinstance(names, str) else names)}
        self.skipped: list[str] = []
        self.skipped_count, self.sources, self.is_words_only = 0, set[str](), True
        self._sizes: Counter[str] = Counter()
        known: set[str] = set()
        for item in benchmark.items(replace(data, with_bytes=False)):
            if isinstance(item, str):
                self.skipped_count += 1
                if len(self.skipped) < MOST_SKIPPED_ROWS_LISTED:
                    self.skipped.append(item)
                continue
            known |= self._names_of(item)
            if self._is_wanted(item):
                self._sizes[item.task] += 1
                self.sources.add(item.source)
        if unknown := sorted(self._names - set(map(key, known))):
            raise InputError(
                f"{data.path} has no task, group or source {unknown[0]!r}; it has {', '.join(sorted(known))}"
            )
        if not self._sizes:
            raise InputError(f"{data.path}: no usable items" + "".join(f" ({each})" for each in self.skipped[:1]))
        self.count = sum(min(size, limit or size) for size in self._sizes.values())

    def items(self, with_bytes: bool = True) -> Iterator[Item]:
        """Yields the items. A limit takes a fixed random sample, since files are often sorted by label or person."""
        left, taken = self._sizes.copy(), Counter[str]()
        dice = {task: random.Random(task) for task in left}
        for item in self._benchmark.items(replace(self._data, with_bytes=with_bytes and not self._words_only)):
            if isinstance(item, str) or not self._is_wanted(item):
                continue
            is_taken = not self._limit or dice[item.task].random() * left[item.task] < self._limit - taken[item.task]
            left[item.task] -= 1
            if not is_taken:
                continue
            taken[item.task] += 1
            if self._transcripts and any(found := self._transcripts.find(item)):
                item = replace(item, ask=replace(item.ask, words=str(found[0])))
            item = replace(item, media=(), refusal=None) if self._words_only else item
            self.is_words_only &= with_bytes and not item.media and not item.refusal
            yield item

    def _names_of(self, item: Item) -> set[str]:
        return {item.task, item.source, *self._benchmark.groups_of([item.task])} - {""}

    def _is_wanted(self, item: Item) -> bool:
        return not self._names or any(key(each) in self._names for each in self._names_of(item))
