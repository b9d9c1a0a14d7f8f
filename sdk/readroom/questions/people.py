"""Works out who the people of a stream are, and whom a word such as "left" or "the speaker" means."""

import re
from dataclasses import replace

from readroom.core.state import Box
from readroom.questions.facts import Facts, Happening, Span

GLIMPSE_S = 0.7  # someone seen for less, in a longer stream, is not counted
MIN_COVERED_SHARE = 0.7  # of a box lies in another's when that person is hidden behind the other
PICTURE_EDGE = 0.02  # of its width
UNKNOWN_DISTANCE_M = 10.0
MIN_MAIN_SHARE = 0.4  # of the main person's time and size in view; "she" does not mean someone with less


class PersonResolver:
    """Maps ids to people.

    There are fewer people than ids, since a glimpse is nobody, and someone who comes out from behind another with a new
    id is the one who went there.
    """

    def __init__(self, facts: Facts) -> None:
        self.facts, self.stays = facts, list[Happening]()
        self.first_id: dict[int | None, int] = {}
        hidden: list[tuple[Happening, int]] = []
        for stay in (each for each in facts.of("presence") if each.person in facts.observations):
            assert stay.person is not None
            cover = self._covered_by(stay.person, stay.span.start)
            back = next((each for each in hidden if each[1] == cover and each[0].span.end <= stay.span.start), None)
            hidden = [each for each in hidden if each is not back]
            self.first_id.setdefault(stay.person, self.first_id[back[0].person] if back else stay.person)
            if cover := self._covered_by(stay.person, stay.span.end):
                hidden.append((stay, cover))
            self.stays.append(replace(stay, person=self.first_id[stay.person]))
        if facts.whole.end - facts.whole.start > 3 * GLIMPSE_S:
            self.stays = [each for each in self.stays if each.span.end - each.span.start >= GLIMPSE_S] or self.stays
        self.everyone = list(dict.fromkeys(each.person for each in self.stays if each.person))
        """The people in order of arrival, each by their first id."""

    def find(self, who: int | str, during: Span = Span()) -> list[int]:  # noqa: B008
        """Returns the people whom an id or a word may mean, which may be none or several."""
        facts, everyone = self.facts, self.everyone
        if isinstance(who, int):
            return [self.first_id[who]] if who in self.first_id else []
        if found := re.fullmatch(r"(?:last|(\d+)..)(?: from (left|right))?", who):
            if found[2]:
                everyone = sorted(everyone, key=lambda each: sum(facts.box(each)[::2]), reverse=found[2] == "right")
            return everyone[int(found[1] or 0) - 1 :][:1]
        here = {each.person for each in self.stays if each.span.overlap(during) >= 0}
        everyone = [each for each in everyone if each in here] or everyone
        if who in ("nearest", "farthest"):
            return sorted(everyone, key=self._distance_m, reverse=who == "farthest")[:1]
        if who == "speaker":
            speakers = {self.first_id.get(each.person) for each in facts.of("speech", None, during)}
            return [each for each in everyone if each in speakers] or everyone
        if who == "main":
            size = {each: len(facts.observations[each]) / self._distance_m(each) for each in everyone}
            return [each for each in everyone if size[each] >= MIN_MAIN_SHARE * max(size.values())]
        return [each for each in everyone if who in ("everyone", "other", facts.place(each))]

    def _distance_m(self, person: int) -> float:
        known = sorted(each.distance_m for each in self.facts.observations[person] if each.distance_m)
        return known[len(known) // 2] if known else UNKNOWN_DISTANCE_M

    def _covered_by(self, person: int, t: float) -> int | None:
        """Returns the id of whoever a person was behind at a moment. At the picture's edge they are coming or going."""
        box = self._box(person, t)
        if box.x0 <= PICTURE_EDGE or box.x1 >= 1 - PICTURE_EDGE:
            return None
        for each in self.facts.of("presence", None, Span(t, t)):
            if each.person != person and each.person in self.facts.observations:
                front = self._box(each.person, t)
                width, height = (min(box[i + 2], front[i + 2]) - max(box[i], front[i]) for i in (0, 1))
                if max(width, 0) * max(height, 0) > MIN_COVERED_SHARE * (box.x1 - box.x0) * (box.y1 - box.y0):
                    return each.person
        return None

    def _box(self, person: int, t: float) -> Box:
        return min(self.facts.observations[person], key=lambda each: abs(each.t - t)).box
