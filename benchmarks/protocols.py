"""Time each of the server's protocols, on one second and on a long recording.

The recordings are those of interfaces.py. Streams are sent as fast as they are taken, a second at a time.
Times are on the clock, and include connecting.
"""

import base64
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import httpx
import soundfile
import soxr
from websockets.sync.client import connect

from common import parser, row, table
from hmnet.model.store import DEFAULT_MODEL
from interfaces import FILE_RATE, make_inputs, timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import Server, converse

REALTIME_RATE = 24000


def frames_of(path: Path, rate: int) -> list[bytes]:
    samples = soxr.resample(soundfile.read(path, dtype="int16")[0], FILE_RATE, rate)
    return [samples[start : start + rate].tobytes() for start in range(0, len(samples), rate)]


def realtime_events(path: Path) -> list[str]:
    session = {"type": "transcription", "audio": {"input": {"turn_detection": None}}}
    appends = [
        {"type": "input_audio_buffer.append", "audio": base64.b64encode(frame).decode()}
        for frame in frames_of(path, REALTIME_RATE)
    ]
    events = [{"type": "session.update", "session": session}, *appends, {"type": "input_audio_buffer.commit"}]
    return [json.dumps(event) for event in events]


def one_turn(url: str, events: list[str]) -> None:
    with connect(url, max_queue=None, ping_interval=None) as socket:
        for event in events:
            socket.send(event)
        while not (reply := json.loads(socket.recv()))["type"].endswith("completed"):
            assert reply["type"] != "error", reply


def whole_stream(url: str, *messages: bytes | str) -> None:
    replies, close_code = converse(url, *messages, ping_interval=None)
    assert close_code == 1000, replies[-1]


def time_protocols(server: Server, client: httpx.Client, path: Path, repeats: int) -> dict[str, float]:
    def post(route: str, **request: object) -> httpx.Response:
        return client.post(route, **request).raise_for_status()

    def recognize() -> None:
        results.append(post("/v1/recognize", content=audio).content)

    audio = path.read_bytes()
    frames = frames_of(path, FILE_RATE)
    results: list[bytes] = []
    vosk_config = json.dumps({"config": {"sample_rate": FILE_RATE}})
    stream_url = f"{server.ws}/v1/stream?sample_rate={FILE_RATE}"
    runs = {
        "/v1/recognize": recognize,
        "/v1/audio/transcriptions": partial(post, "/v1/audio/transcriptions", files={"file": audio}),
        "/v1/stream": partial(whole_stream, stream_url, *frames, '{"type": "end"}'),
        "/v1/realtime": partial(one_turn, f"{server.ws}/v1/realtime", realtime_events(path)),
        "/vosk": partial(whole_stream, f"{server.ws}/vosk", vosk_config, *frames, '{"eof": 1}'),
        "/v1/format?format=srt": lambda: post("/v1/format?format=srt", content=results[-1]),
    }
    return {route: timed(run, repeats) for route, run in runs.items()}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seconds", type=float, default=600, help="of the long recording")
    arguments.add_argument("--model", default=DEFAULT_MODEL)
    args = arguments.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        Server(Path(name), default_model=args.model) as server,
        httpx.Client(base_url=server.url, timeout=None) as client,
    ):
        inputs = make_inputs(args.corpora, Path(name), args.seconds)
        short, long = (time_protocols(server, client, given.path, given.repeats) for given in inputs)
        table(f"Seconds with {args.model}", ["Route", "One second", f"{soundfile.info(inputs[1].path).duration:.0f} s"])
        for route in short:
            row(route, short[route], long[route])


if __name__ == "__main__":
    main()
