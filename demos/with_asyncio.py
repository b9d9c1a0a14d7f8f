"""asyncio: await events, with a time limit, while the room runs on another thread."""

import argparse
import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import source

import readroom

PATIENCE_S = 60


async def converse(events: AsyncIterator[readroom.Event]) -> None:
    newest = 0  # ids only grow, but someone who was hidden for a moment comes back with their own
    async for event in events:
        if isinstance(event, readroom.Presence) and event.person and event.person > newest:
            newest = event.person
            print(f"Hello, person {event.person}. Nod if you can hear me.")
            try:
                print(await asyncio.wait_for(reply(events, event.person), PATIENCE_S))
            except asyncio.TimeoutError:
                print("No answer.")


async def reply(events: AsyncIterator[readroom.Event], person: int | None) -> str:
    async for event in events:
        if isinstance(event, readroom.YesNo) and event.person == person:
            return "Good." if event.value == "yes" else "Then I shall speak up."
    return "No answer."


async def main(arguments: argparse.Namespace) -> None:
    async with readroom.Room(cues=["yes_no"]) as room:
        events = room.events("presence", "yes_no")  # before the input starts, so that none is missed
        await asyncio.gather(converse(events), asyncio.to_thread(source.play, room, arguments))


with suppress(KeyboardInterrupt):
    asyncio.run(main(source.parse(__doc__)))
