"""Awaits events and an answer with asyncio, while the room runs on another thread."""

import argparse
import asyncio
from contextlib import suppress

import source

import readroom


async def main(arguments: argparse.Namespace) -> None:
    async with readroom.Room(cues=["focus", "yes_no"]) as room:

        @room.on("focus")
        async def converse(event: readroom.Focus) -> None:
            if event.person is not None:
                print(f"Hello, person {event.person}. Nod if you can hear me.")
                answer = await room.expect_answer(event.person, timeout_s=20)
                print({"yes": "Good.", "no": "Then I shall speak up.", None: "No answer."}[answer.value])

        await asyncio.to_thread(source.play, room, arguments)


with suppress(KeyboardInterrupt):
    asyncio.run(main(source.parse(__doc__)))
