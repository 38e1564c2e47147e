"""Load a server on loopback with real-time streams or short uploads, or check that its memory stays flat."""

import asyncio
import io
import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import psutil
import soundfile
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

import hmnet
from common import RATE, parser, row, table, trials

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import Server, wait_until

FRAME = RATE // 10
SCRIPTS, SCRIPT_SECONDS, STAGGER_SECONDS = 16, 40, 5
REQUEST_CLIENTS, REQUEST_SECONDS = 16, 10


@dataclass
class Script:
    """What one stream says, and what comes of it with the engine to itself."""

    frames: list[bytes]
    finals: list[tuple[int, hmnet.Segment]]  # each with the frame that decides it


@dataclass
class Delays:
    partial: list[float] = field(default_factory=list)  # from the end of a word
    stable: list[float] = field(default_factory=list)
    final: list[float] = field(default_factory=list)  # from the deciding frame
    after_speech: list[float] = field(default_factory=list)


def conversation(speech: list, first: int, seconds: float) -> np.ndarray:
    turns, gap = [], np.zeros(3 * RATE // 2)
    while sum(map(len, turns)) < seconds * RATE:
        turns += [speech[(first + len(turns) * 5) % len(speech)].samples, gap]
    return (np.concatenate(turns).clip(-1, 1) * 32767).astype(np.int16)


def write_script(recognizer: hmnet.Recognizer, samples: np.ndarray) -> Script:
    stream, frames = recognizer.stream(), [samples[n : n + FRAME].tobytes() for n in range(0, len(samples), FRAME)]
    events = [(number, event) for number, frame in enumerate(frames) for event in stream.feed(frame)]
    events += [(len(frames) - 1, event) for event in stream.finish()]
    return Script(frames, [(number, event.segment) for number, event in events if isinstance(event, hmnet.Final)])


async def speak(url: str, script: Script, wait: float, delays: Delays) -> str:
    await asyncio.sleep(wait)
    async with connect(url, compression=None, max_queue=None) as socket:
        if json.loads(await socket.recv())["type"] != "ready":
            return "refused"
        started, events = time.monotonic(), []

        async def send() -> None:
            for number, frame in enumerate(script.frames, 1):
                await asyncio.sleep(started + number / 10 - time.monotonic())
                await socket.send(frame)
            await socket.send('{"type": "end"}')

        sending = asyncio.create_task(send())
        with suppress(ConnectionClosed):
            events = [(time.monotonic() - started, message) async for message in socket]
            await sending
    return judge([(when, json.loads(message)) for when, message in events], script, delays)


def judge(events: list[tuple[float, dict]], script: Script, delays: Delays) -> str:
    finals = [(when, event["segment"]["text"]) for when, event in events if event["type"] == "final"]
    if [text for _, text in finals] != [segment.text for _, segment in script.finals]:
        return "changed"
    for (arrived, _), (frame, segment) in zip(finals, script.finals, strict=True):
        delays.final.append(arrived - (frame + 1) / 10)
        delays.after_speech += [arrived - segment.end] * bool(segment.words)
        partials, length = [(when, e) for when, e in events if e["type"] == "partial" and e["id"] == segment.id], 0
        for word in (word for word in segment.words if not word.filler):
            length += len(word.text)
            for found, key in ((delays.partial, "text"), (delays.stable, "stable")):
                found.append(next((when for when, event in partials if len(event[key]) >= length), arrived) - word.end)
    return "whole"


def cpu_seconds(server: Server) -> float:
    first = psutil.Process(server.process.pid)
    return sum(sum(process.cpu_times()[:2]) for process in (first, *first.children()))


async def crowd(server: Server, model: str, scripts: list[Script], count: int) -> None:
    delays = Delays()
    url = f"{server.ws}/v1/stream?model={model}"
    clock, cpu = time.monotonic(), cpu_seconds(server)
    streams = (speak(url, scripts[n % len(scripts)], STAGGER_SECONDS * n / count, delays) for n in range(count))
    outcomes = Counter(await asyncio.gather(*streams))
    if not outcomes["whole"]:
        row(model, count, 0, outcomes["refused"])
        return
    late = [float(np.percentile(values, 95)) for values in (delays.final, delays.after_speech, delays.partial)]
    row(
        model,
        count,
        outcomes["whole"],
        outcomes["refused"],
        *late,
        float(np.median(delays.stable)),
        (cpu_seconds(server) - cpu) / (time.monotonic() - clock),
    )


async def requests_per_second(server: Server, model: str, wav: bytes) -> float:
    """Each client keeps its connection, and sends the recording again as soon as it has an answer."""

    async def ask(client: httpx.AsyncClient) -> int:
        count = 0
        while time.monotonic() < started + REQUEST_SECONDS:
            (await client.post(f"/v1/recognize?model={model}", content=wav)).raise_for_status()
            count += 1
        return count

    async with httpx.AsyncClient(base_url=server.url, timeout=60) as client:
        started = time.monotonic()
        counts = await asyncio.gather(*(ask(client) for _ in range(REQUEST_CLIENTS)))
        return sum(counts) / (time.monotonic() - started)


async def vanish(url: str, audio: bytes, times: int) -> None:
    for _ in range(times):
        socket = await connect(url, compression=None)
        await socket.recv()
        await socket.send(audio)
        socket.transport.abort()


async def endure(url: str, samples: np.ndarray, repeats: int) -> float:
    """Send the same audio over and over; return how far the last word has drifted, in seconds."""
    async with connect(url, compression=None, max_queue=None, ping_interval=None) as socket:
        for _ in range(repeats):
            await socket.send(samples.tobytes())
        await socket.send('{"type": "end"}')
        ends = [event["segment"]["end"] async for text in socket if (event := json.loads(text))["type"] == "final"]
    length = len(samples) / RATE
    return ends[-1] - max(end for end in ends if end < length) - (repeats - 1) * length


def memory(server: Server, samples: np.ndarray) -> None:
    def megabytes() -> tuple[int, int]:
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # resets the peak
        return tuple(int(status.split(name)[1].split()[0]) // 1024 for name in ("VmRSS:", "VmHWM:"))

    def upload(seconds: int) -> None:
        soundfile.write(file := io.BytesIO(), np.resize(samples, seconds * RATE), RATE, format="WAV")
        httpx.post(
            f"{server.url}/v1/recognize?model=ja-hmnet&effort=fast", content=file.getvalue(), timeout=900
        ).raise_for_status()

    url, per_hour = f"{server.ws}/v1/stream?model=ja-hmnet", round(3600 * RATE / len(samples))
    table("The server's memory", ["After", "Resident, MB", "Peak, MB"])
    row("starting", *megabytes())
    for name, repeats in (("a ten-minute stream", per_hour // 6), ("an hour-long stream", per_hour)):
        row(f"{name} (drift {asyncio.run(endure(url, samples, repeats)):+.2f} s)", *megabytes())
    for times in (100, 1000, 1000):
        asyncio.run(vanish(url, samples[:RATE].tobytes(), times))
        time.sleep(1)
        row(f"{times} abrupt disconnects ({server.metric('hmnet_streams'):g} streams left)", *megabytes())
    for name, seconds in (("a ten-minute upload", 600), ("a two-hour upload", 7200)):
        upload(seconds)
        row(name, *megabytes())


@contextmanager
def warm_server(processes: int, **settings: object) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), processes=processes, **settings) as server:
        wait_until(lambda: server.log.read_text().count('"ready"') == processes, 300)
        yield server
        server.process.terminate()
        server.process.wait()


def measure_requests(speech: list, models: list[str], process_counts: list[int]) -> None:
    soundfile.write(wav := io.BytesIO(), speech[0].samples[RATE : 2 * RATE].clip(-1, 1), RATE, format="WAV")
    table(f"Uploads of one second, from {REQUEST_CLIENTS} clients", ["Model", "Processes", "Requests a second"])
    for processes in process_counts:
        with warm_server(processes, preload=",".join(models)) as server:
            for model in models:
                row(model, processes, asyncio.run(requests_per_second(server, model, wav.getvalue())))


def measure_streams(speech: list, loads: dict[str, str], process_counts: list[int], **settings: object) -> None:
    talks = [conversation(speech, number, SCRIPT_SECONDS) for number in range(SCRIPTS)]
    scripts = {model: list(map(partial(write_script, hmnet.load(model)), talks)) for model in loads}
    columns = ["Final, p95", "Final after speech, p95", "Partial, p95", "Stable, median", "Server's cores"]
    for processes in process_counts:
        title = f"Streams on --processes {processes}, with delays in seconds"
        table(title, ["Model", "Offered", "Whole", "Refused", *columns])
        with warm_server(processes, preload=",".join(loads), **settings) as server:
            for model, counts in loads.items():
                for count in counts.split(","):
                    asyncio.run(crowd(server, model, scripts[model], int(count)))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("loads", nargs="*", help="numbers of live streams, such as ja-hmnet=100,300")
    arguments.add_argument("--admit-all", action="store_true", help="find what the cores can do, whatever the budget")
    arguments.add_argument("--requests", nargs="+", default=[], metavar="MODEL", help="count short uploads")
    arguments.add_argument("--processes", type=int, nargs="+", default=[1], help="of the server")
    arguments.add_argument("--memory", action="store_true", help="Linux only")
    args = arguments.parse_args()
    speech = trials(args.corpora / "ja/test.tsv")
    if args.memory:
        with warm_server(1) as server:
            memory(server, conversation(speech, 0, SCRIPT_SECONDS))
    if args.requests:
        measure_requests(speech, args.requests, args.processes)
    if args.loads:
        settings = {"stream_share": 1000} if args.admit_all else {}
        measure_streams(speech, dict(load.split("=") for load in args.loads), args.processes, **settings)


if __name__ == "__main__":
    main()
