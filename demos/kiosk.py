"""A kiosk that serves one party at a time, and takes a deliberate nod, shake or thumb for yes or no."""

from collections.abc import Callable

import source

import readroom

QUESTIONS = ("Are you here for an appointment?", "Would you like a printed map?")


def open_kiosk(room: readroom.Room, show: Callable[[str], object] = print) -> None:
    """Serves whoever gets the focus. `show` puts a line on the screen."""
    served: set[int] = set()

    @room.on("focus")
    def serve(_: readroom.Focus) -> None:
        visitor = room.focus
        if visitor and visitor.id not in served:
            show("Hello! Nod for yes, or shake your head for no.")
            for question in QUESTIONS:
                show(question)
                answer = room.expect_answer(visitor, timeout_s=8).result()
                if answer.outcome == "left":
                    return
                if answer.outcome == "timeout":
                    show("Ring the bell if you need me.")
                    break
                show("Yes." if answer.value == "yes" else "No.")
            else:
                show("Thank you. Take a seat.")
            served.add(visitor.id)
            if group := (room.people.get(visitor.id) or visitor).group:
                served.update(person.id for person in room.people if person.group == group)
        if room.focus and room.focus.id in served:
            room.focus = None  # next, please


if __name__ == "__main__":
    arguments = source.parse(__doc__)
    with readroom.Room(cues=["focus", "yes_no"], zone=readroom.Zone(max_distance_m=3)) as room:
        open_kiosk(room)
        source.play(room, arguments)
