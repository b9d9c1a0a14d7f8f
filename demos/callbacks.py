"""Subscribes one plain function to each thing that it cares about."""

import source

import readroom

arguments = source.parse(__doc__)
met: set[int | None] = set()

with readroom.Room(cues=["smile", "wave", "nod", "head_shake"]) as room:

    @room.on(readroom.Presence)
    def arrived(event: readroom.Presence) -> None:
        news = "is back" if event.person in met else "has arrived"
        print(f"Person {event.person} {news}. In view: {len(room.people)}")
        met.add(event.person)

    @room.on(readroom.Presence, phase="end")
    def left(event: readroom.Presence) -> None:
        print(f"Person {event.person} has left")

    @room.on("smile", "wave", "nod", "head_shake")
    def gesture(event: readroom.Event) -> None:
        print(f"Person {event.person}: {event.type} at {event.onset:.1f} s")

    source.play(room, arguments)
