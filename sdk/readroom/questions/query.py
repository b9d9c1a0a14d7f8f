"""Defines a question as one small value. The parser makes it from English, and programs may make it themselves."""

import re
from dataclasses import dataclass, fields
from typing import Any, Literal

import msgspec

from readroom.core import validation
from readroom.core.errors import InputError

WHO = (
    r"main|speaker|everyone|other|left|middle|right|nearest|farthest|"
    r"(last|[1-9]\d*(st|nd|rd|th))( from (left|right))?"
)
QuestionKind = Literal["whether", "count", "when", "who", "what", "side", "direction", "place", "change"]
Unit = Literal[
    "times", "spans", "people", "percent of people", "at once", "seconds", "percent", "per minute", "delay", "words",
    "metres",
]  # fmt: skip
Pick = Literal["first", "last", "longest", "shortest", "most", "least", "mean"]
Relation = Literal["while", "before", "after", "before or after", "and", "or", "more than", "less than"]


@dataclass(frozen=True)
class Query:
    """Holds a question that measurements answer, with no English to misread.

    Example:
        >>> timeline.ask(Query("when", "eye_contact", who="left", negated=True))
        >>> timeline.ask(Query("count", "presence", unit="at once"))
    """

    ask: QuestionKind
    """What is wanted: `whether`, `count`, `when`, `who`, `what`, `side`, `direction`, `place`, or an emotion's
    `change`.
    """
    what: str
    """What it is about.

    This is an event type, yours too; a topic: `words`, `pause`, `handover` (a change of speaker), `face`, `distance`,
    `lip_sync`, `summary` or `clip`; or a group: `action`, `gesture`, `head_gesture`, `hand_gesture` or `expression`.
    """
    who: "int | str | Query | None" = None
    """Whom it is about, where None is anyone.

    This is an id; `left`, `middle` or `right` in the picture; `1st`, `2nd` and so on to `last`, by arrival, or `2nd
    from left`; `nearest`, `farthest`, `speaker`, `main`, `everyone` or `other`; or a query that asks who.
    """
    having: dict[str, str] | None = None
    """What the event's payload must hold, such as `{"side": "left"}`, or for words `{"text": "rice"}`."""
    negated: bool = False
    """Asks about the time in which this is not so."""
    edge: Literal["start", "end"] | None = None
    """Asks about the moments at which this starts or stops. What the stream's end cuts off has not stopped."""
    start_s: float | None = None
    """The start of the span that is asked about."""
    end_s: float | None = None
    """The end of that span."""
    pick: Pick | int | None = None
    """Which of several: `first`, `last`, a number from 1, `longest`, `shortest`, `most`, `least` or `mean`."""
    unit: Unit = "times"
    """The unit of a count, of the bounds and of `most`.

    It is `times`, `spans`, `people`, `percent of people`, `at once`, `seconds`, `percent`, `per minute`, `words`,
    `metres`, or the `delay` after `other`.
    """
    at_least: float | None = None
    """The lower bound on the amount, in that unit."""
    at_most: float | None = None
    """The upper bound on the amount."""
    at_once: int | None = None
    """Asks only about the time in which at least this many people do it."""
    never: bool = False
    """Asks for the opposite: whether it never happens, or who never does it."""
    relation: Relation | None = None
    """How it relates to `other`: `while`, `before`, `after`, `before or after`, `and`, `or`, `more than` or `less
    than`.
    """
    other: "Query | None" = None
    """The query that `relation` refers to."""
    unread: tuple[str, ...] = ()
    """The question's words that no field accounts for. If there are any, there is no measured answer."""
    min_s: float | None = None
    """Keeps only the spans that last at least this long."""
    max_s: float | None = None
    """Keeps only the spans that last at most this long."""
    between: bool = False
    """Asks about the time from each one to the next."""

    @classmethod
    def of(cls, given: object) -> "Query":
        """Returns a checked query, from a query or from what `to_dict` gave.

        Raises:
            InputError: If a field is unknown, or its value is not allowed.
        """
        for name in given if isinstance(given, dict) else ():
            if name not in (names := [each.name for each in fields(cls)]):
                raise InputError(f"a query has no {name!r}. {validation.suggest(name, names, 'field')}")
        try:
            query = msgspec.convert(msgspec.to_builtins(given, enc_hook=lambda value: value.item()), cls)
        except (msgspec.ValidationError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"the query is not valid: {error}") from None
        if isinstance(query.who, str) and not re.fullmatch(WHO, query.who):
            raise InputError(f"who must be an id or a word such as 'left', '2nd' or 'speaker', not {query.who!r}")
        if (query.relation is None) != (query.other is None):
            raise InputError("a query's relation and other go together")
        if not (query.start_s or 0) <= (float("inf") if query.end_s is None else query.end_s):
            raise InputError(f"start_s must not be after end_s, and {query.start_s} is after {query.end_s}")
        if not 0 <= (query.min_s or 0) <= (float("inf") if query.max_s is None else query.max_s):
            raise InputError(f"min_s must be from 0 to max_s, and they are {query.min_s} and {query.max_s}")
        if any(isinstance(each, int) and each < 1 for each in (query.pick, query.at_once)):
            raise InputError("a query's pick and at_once count from 1")
        for part in (each for each in (query.who, query.other) if isinstance(each, Query)):
            cls.of(part)
        return query

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields that are set, as plain values. `ask` takes this form too."""
        values = {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}
        return msgspec.to_builtins(values | {name: v.to_dict() for name, v in values.items() if isinstance(v, Query)})

    def __str__(self) -> str:
        shown = (
            f"{name}=({value})" if isinstance(value, Query) else name if value is True else f"{name}={value}"
            for name in list(self.to_dict())[2:]
            for value in [getattr(self, name)]
        )
        return ", ".join([f"{self.ask} {self.what}", *shown])
