"""A robot head that looks at whoever speaks, waits for its turn, and stops when it is interrupted."""

import math
import threading
from collections.abc import Callable

import source

import readroom

DEAD_BAND_DEG = 4.0  # so that the neck does not twitch
LOOK_EVERY_S = 0.1
SECONDS_A_WORD = 0.3  # of the pretended speech


class Motors:
    """Prints what a robot would do. Put your own servos and speech synthesizer here."""

    def __init__(self) -> None:
        self.speech: threading.Timer | None = None

    def turn(self, bearing_deg: float) -> None:
        print(f"(looks {round(bearing_deg):+d} degrees)")

    def say(self, text: str, done: Callable[[], None]) -> None:
        print(f"Robot: {text}")
        self.speech = threading.Timer(SECONDS_A_WORD * len(text.split()), done)
        self.speech.start()

    def stop_talking(self) -> None:
        print("(stops talking)")
        if self.speech:
            self.speech.cancel()


class RobotHead:
    """Steers a robot whose camera is on its chest. If yours turns too, call `room.set_moving` around each turn."""

    def __init__(self, room: readroom.Room, motors: Motors) -> None:
        self.room, self.motors = room, motors
        self.partner: int | None = None
        self.bearing_deg = 0.0
        self.is_talking = False
        room.on("turn_end")(self.take_turn)
        room.on("interruption")(self.give_way)

    def look(self) -> None:
        """Looks at the speaker, or else the last one, or else the nearest person. Call it several times a second."""
        people, speaker = self.room.people, self.room.speaker
        self.partner = speaker.id if speaker else self.partner
        target = min(people, key=lambda each: (each.id != self.partner, each.distance_m or math.inf), default=None)
        bearing_deg = target.bearing_deg if target else 0.0
        if bearing_deg is not None and abs(bearing_deg - self.bearing_deg) > DEAD_BAND_DEG:
            self.bearing_deg = bearing_deg
            self.motors.turn(bearing_deg)

    def take_turn(self, event: readroom.TurnEnd) -> None:
        # A voice from out of view is not talking to us, and someone else may have taken the floor since.
        if event.person is not None and self.room.speaker is None and not self.is_talking:
            self.set_talking(True)
            self.motors.say(f"I see, person {event.person}. Tell me more.", lambda: self.set_talking(False))

    def give_way(self, event: readroom.Interruption) -> None:
        if self.is_talking:
            self.motors.stop_talking()
            self.set_talking(False)

    def set_talking(self, is_talking: bool) -> None:
        self.is_talking = is_talking
        self.room.set_speaking(is_talking)  # so that it does not answer its own voice


if __name__ == "__main__":
    arguments = source.parse(__doc__)
    with readroom.Room(cues=["speech", "turn_end", "interruption"]) as room:
        head, over = RobotHead(room, Motors()), threading.Event()

        def control() -> None:
            while not over.wait(LOOK_EVERY_S):
                head.look()

        threading.Thread(target=control, daemon=True).start()
        source.play(room, arguments)
        over.set()
