"""Hand the stable prefix to a translator while the speaker is still talking, from Japanese to English and back.

hmnet serve &
python examples/translate_live.py samples/conversation.wav http://127.0.0.1:8000
"""

import asyncio
import sys
import wave
from collections.abc import Callable

from hmnet import Final, Partial
from hmnet_client import AsyncClient, AsyncStream

OTHER_SIDE = {"ja": "en", "en": "ja"}


def translate(text: str, source: str, *, whole: bool) -> None:
    """Put your translator here. Within a segment, each text starts with the one before."""
    print(f"{source} to {OTHER_SIDE[source]},", "whole: " if whole else "so far:", text, flush=True)


async def speak(stream: AsyncStream, audio: wave.Wave_read) -> None:
    """Send a 16-bit mono file at the pace of a microphone."""
    while frames := audio.readframes(audio.getframerate() // 10):
        await stream.feed(frames)
        await asyncio.sleep(0.1)
    await stream.finish()


async def listen(stream: AsyncStream, translator: Callable[..., None]) -> None:
    stable = ""
    async for event in stream:
        if isinstance(event, Partial) and event.stable != stable:
            translator(stable := event.stable, event.language, whole=False)
        elif isinstance(event, Final):
            if event.segment.text:  # speech in a third language has none
                translator(event.segment.text, event.segment.language, whole=True)
            stable = ""


async def main(path: str, url: str = "http://127.0.0.1:8000") -> None:
    with wave.open(path) as audio:
        async with AsyncClient(url) as client, client.stream(audio.getframerate()) as stream:
            await asyncio.gather(speak(stream, audio), listen(stream, translate))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
