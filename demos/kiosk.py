"""A kiosk that greets, follows engagement, and takes a deliberate nod, shake or thumb for yes or no."""

from collections import deque
from collections.abc import Callable

import source

import readroom

QUESTIONS = ("Are you here for an appointment?", "Would you like a printed map?")
REMEMBERED = 32  # visitors; an id comes back for ten seconds at most


class Kiosk:
    """It serves one person at a time. `show` puts a line on the screen."""

    def __init__(self, room: readroom.Room, show: Callable[[str], object] = print) -> None:
        self.room, self.show = room, show
        self.customer: int | None = None
        self.answers: list[bool] = []
        self.asked_t = 0.0
        self.hailed: deque[int | None] = deque(maxlen=REMEMBERED)
        self.served: deque[tuple[int | None, list[bool]]] = deque(maxlen=REMEMBERED)
        room.on("engagement")(self.follow)
        room.on("yes_no")(self.take_answer)
        room.on("presence", phase="end")(self.see_off)

    def follow(self, event: readroom.Engagement) -> None:
        if self.customer is None and event.level == "engaging":
            if event.person not in self.hailed:
                self.hailed.append(event.person)
                self.show("Hello! Come closer.")
        elif self.customer is None and event.level == "engaged":
            self.serve(event.person, event.t)
        elif event.person == self.customer and event.level == "disengaged":
            self.see_off(event)
        elif event.person == self.customer and len(self.answers) < len(QUESTIONS):
            if event.level == "disengaging":
                self.show("Still there?")
            else:
                self.ask(event.t)

    def serve(self, person: int | None, t: float) -> None:
        """Someone who was hidden for a moment comes back with the same id, and goes on where they were."""
        if person not in dict(self.served):
            self.hailed.append(person)
            self.served.append((person, []))
            self.show("Welcome. Nod for yes, or shake your head for no.")
        self.customer, self.answers = person, dict(self.served)[person]
        self.ask(t)

    def ask(self, t: float) -> None:
        self.asked_t = t
        self.show(QUESTIONS[len(self.answers)] if len(self.answers) < len(QUESTIONS) else "Thank you. Take a seat.")

    def take_answer(self, event: readroom.YesNo) -> None:
        # A movement that began before the question was up is no answer to it.
        if event.person == self.customer and event.onset >= self.asked_t and len(self.answers) < len(QUESTIONS):
            self.answers.append(event.value == "yes")
            self.show("Yes." if self.answers[-1] else "No.")
            self.ask(event.t)

    def see_off(self, event: readroom.Event) -> None:
        if event.person == self.customer:
            self.show("Goodbye.")
            self.customer = None
            waiting = [each.id for each in self.room.people if each.engagement == "engaged" and each.id != event.person]
            if waiting:
                self.serve(waiting[0], event.t)


if __name__ == "__main__":
    arguments = source.parse(__doc__)
    with readroom.Room(cues=["engagement", "yes_no"], zone=readroom.Zone(max_distance_m=3)) as room:
        Kiosk(room)
        source.play(room, arguments)
