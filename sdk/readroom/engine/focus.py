"""Decides who is being served."""

from readroom.core.emitter import Emitter
from readroom.core.events import Focus
from readroom.core.items import FocusChoice
from readroom.core.state import People


class FocusKeeper:
    """Gives the focus to people in the order in which they engaged, unless the host chooses otherwise."""

    def __init__(self, emitter: Emitter | None) -> None:
        """Without an emitter it writes no events."""
        self.person: int | None = None
        self._emitter = emitter
        self._is_chosen = False  # by the host, so that it does not depend on engagement
        self._line: list[int] = []  # those who have engaged, and not disengaged since, the earliest first
        self._released: set[int] = set()  # those with whom the host has finished

    def update(self, people: People) -> None:
        """Passes the focus on if its holder has disengaged or left."""
        staying = {person.id for person in people if person.engagement != "disengaged"}
        self._released &= staying
        self._line = [each for each in self._line if each in staying and each not in self._released]
        engaged = [person.id for person in people if person.engagement == "engaged" and person.in_view]
        self._line += [each for each in engaged if each not in self._line and each not in self._released]
        if self.person in self._line or (self._is_chosen and people.get(self.person)):
            return
        # Someone who is looking away or hidden keeps their place, but is not called.
        self._give(next((each for each in self._line if each in engaged), None), is_chosen=False)

    def choose(self, choice: FocusChoice, people: People) -> None:
        """Follows the host's choice, unless the person has left since it was made."""
        if choice.released is not None:
            self._released.add(choice.released)
            if self.person == choice.released:
                self._is_chosen = False
        elif people.get(choice.person):
            self._released -= {choice.person}
            self._give(choice.person, is_chosen=True)
        self.update(people)

    def _give(self, person: int | None, is_chosen: bool) -> None:
        if person != self.person and self._emitter:
            self._emitter.instant(Focus, person, self._emitter.t, 1.0, previous=self.person)
        self.person, self._is_chosen = person, is_chosen
