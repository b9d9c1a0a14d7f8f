"""The part of `Room` with which the host runs a visit and steers perception."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

from readroom.core.errors import InputError
from readroom.core.items import Command, Configuration, FocusChoice, HostState, StateName
from readroom.core.options import Options, Zone
from readroom.core.state import Person
from readroom.drivers.host_settings import HostSettings
from readroom.drivers.replay import ReplayControl
from readroom.room.answers import AnswerWatcher, PendingAnswer
from readroom.room.results import RoomResults
from readroom.sinks.attached import Step


@dataclass(frozen=True)
class Unchanged:
    """Marks an argument that was left out, where None is a value of its own."""


UNCHANGED = Unchanged()


class RoomControls(RoomResults):
    """Passes the host's commands to whatever input is running, and keeps those that outlast it."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._host = HostSettings()
        self._replay: ReplayControl | None = None  # while a file is being replayed
        self._answers = AnswerWatcher(self._dispatcher)
        self._focus: Person | None = None  # as of the engine's last step
        self._focus_choice: FocusChoice | None = None  # the host's newest, until the engine has taken it

    @property
    def focus(self) -> Person | None:
        """The person being served, or None. A `focus` event says when it changes.

        It is whoever engaged first. It holds through a glance away or a short occlusion. Once they have disengaged or
        left, it passes to whoever has been engaged longest. If `cues` is given, it must name `focus` or `engagement`.

        Set it to a `Person` or an id to choose someone, who then keeps it until they leave or you set it again. Set
        it to None when you have finished with someone: it passes on, and they must engage afresh to get it back.

        Raises:
            InputError: It is set to someone who is not in `people`.

        Example:
            >>> room.focus = min(room.people, key=lambda person: person.distance_m)
        """
        choice = self._focus_choice
        return self.people.get(choice.person) if choice else self._focus

    @focus.setter
    def focus(self, person: Person | int | None) -> None:
        with self._lock:
            if person is not None:
                chosen = _id_of(person, "focus")
                if not self.people.get(chosen):
                    raise InputError(f"focus can't be given to person {chosen}, who is not here")
                choice = FocusChoice(0.0, chosen, released=None)
            elif served := self.focus:
                choice = FocusChoice(0.0, None, released=served.id)
            else:
                return
            with self._answers.lock:
                self._focus_choice = choice
            self._send(choice)

    def expect_answer(
        self, person: Person | int, timeout_s: float = 8, choices: Sequence[str] | None = None
    ) -> PendingAnswer:
        """Starts waiting for one person's answer, and returns at once.

        Only what that person begins after this call counts: a nod, a shake, a thumb or, with transcripts on, speech.
        The wait always ends. It is safe inside a callback, though later callbacks are held up until it is over.

        Args:
            person: A `Person` or an id. Someone who is not here has `"left"`.
            timeout_s: How long they have, in stream time, so that replays repeat. If the input stops, the rest runs
                on the wall clock. Someone who has begun to speak in time may finish.
            choices: The answers that speech is matched to, such as `["coffee", "tea"]`.

        Returns:
            The pending answer. Call its `result()`, `await` it, or `cancel()` it.

        Raises:
            InputError: An argument can't be used, or neither `yes_no` nor transcripts are on.

        Example:
            >>> print("Would you like a map?")
            >>> if room.expect_answer(room.focus, timeout_s=5).result().value == "yes":
            ...     print("Here it is.")
        """
        person_id, plan = _id_of(person, "person"), self._plan
        if not (plan.gives_yes_no or plan.transcribes):
            raise InputError("no answer could be noticed: add 'yes_no' or 'transcript' to `cues`")
        # Input that waits in the queue was captured before the call. A callback, though, acts at its event's time.
        newest_t = None if self._dispatcher.in_callback else self._live.newest_t
        return self._answers.expect(person_id, timeout_s, choices, plan.transcribes, newest_t)

    @property
    def paused(self) -> bool:
        """Whether `pause` is in force."""
        return self._host.is_on("paused")

    def pause(self) -> None:
        """Stops perceiving, recording and serving the input, until `resume`. The devices stay open.

        Open events end, everyone is forgotten, and a `device` event says that `"perception"` is `"paused"`.
        A recording keeps the pause, and nothing of the input during it.

        Example:
            >>> room.pause()
            >>> enter_pin()
            >>> room.resume()
        """
        self._set_state("paused", True)

    def resume(self) -> None:
        """Ends a pause. Whoever is in view arrives afresh, with a new id."""
        self._set_state("paused", False)

    def configure(
        self, *, tuning: Mapping[str, Mapping[str, float]] | None = None, zone: Zone | Unchanged | None = UNCHANGED
    ) -> None:
        """Changes the tuning or the zone, also while the room runs. People and open events are kept.

        `options` shows the new values at once. A recording keeps the change, and replays it at the same moment.

        Args:
            tuning: Settings by cue, as for the option. Those that it does not name stay as they are.
            zone: The new zone, or None for everywhere.

        Raises:
            InputError: A value can't be used. Nothing is changed then.

        Example:
            >>> room.configure(tuning={"wave": {"sensitivity": 0.8}}, zone=Zone(max_distance_m=2))
        """
        changes_zone = not isinstance(zone, Unchanged)
        change = Configuration.checked(tuning, None if isinstance(zone, Unchanged) else zone, changes_zone)
        with self._lock:
            self._plan = self._plan.configured(change)
            self._host.update(change)
            self._send(change)

    def set_speaking(self, speaking: bool) -> None:
        """Says whether the host is speaking. It has no effect on a replay, whose sound holds none of this speech.

        While the host speaks, talk is an `interruption`. Unless its echo is cancelled, no words are heard.

        Args:
            speaking: True from when the loudspeaker starts, and False once it has stopped.
        """
        self._set_state("speaking", speaking)

    def set_moving(self, moving: bool) -> None:
        """Says whether the camera is moving, so that motion is nobody's gesture. It has no effect on a replay.

        Args:
            moving: True while the host drives, or turns the camera.
        """
        self._set_state("moving", moving)

    def _set_state(self, name: StateName, on: bool) -> None:
        with self._lock:
            if bool(on) != self._host.is_on(name):
                state = HostState(0.0, name, bool(on))
                self._host.update(state)
                if name == "paused" or not self._replay:
                    self._send(state)

    def _send(self, command: Command) -> None:
        """Hands a command to the input that is running, if any. Its driver gives it its time."""
        if self._replay:
            self._replay.commands.append(command)
        elif self._live.driver:
            self._live.driver.command(command)

    def _update_state(self, step: Step) -> None:
        with self._answers.lock:  # so that anyone in `people` can be asked, and a reply finds `people` up to date
            super()._update_state(step)
            self._focus = step.people.get(step.focus)
            is_taken = isinstance(step.item, FocusChoice) and replace(step.item, t=0.0) == self._focus_choice
            if is_taken or step.is_last:
                self._focus_choice = None
            self._answers.step(step)


def _id_of(person: Person | int, name: str) -> int:
    if isinstance(person, Person):
        return person.id
    if isinstance(person, bool) or not isinstance(person, Integral):
        raise InputError(f"{name} must be a Person or a person's id, not {person!r}")
    return int(person)
