"""What it costs to start: the command line on one second of speech, and an idle server's memory.

Checkouts take turns, so that other load falls on all alike. Each has one run first, to fill its caches.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx
import psutil
import soundfile

from common import row, table

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from serving import HMNET, Server  # noqa: E402

PACKAGES = ("engine", "training", "server", "client", "cli")
MEGABYTE = 1 << 20


def hmnet_of(checkout: Path) -> list[str]:
    folders = os.pathsep.join(str(checkout.absolute() / package) for package in PACKAGES)
    # An installed package has its bytecode.
    return ["env", "-C", str(checkout), "-u", "PYTHONDONTWRITEBYTECODE", f"PYTHONPATH={folders}", *HMNET]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of(command: list[str]) -> tuple[float, float]:
    """Return the time on the clock and the CPU time."""
    clock, cpu = time.perf_counter(), children_cpu()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - clock, children_cpu() - cpu


def time_commands(checkouts: list[Path], recording: Path, runs: int) -> None:
    commands = [[*hmnet_of(checkout), "recognize", str(recording)] for checkout in checkouts]
    rounds = [[seconds_of(command) for command in commands] for _ in range(1 + runs)][1:]
    table(f"`hmnet recognize` on one second (median of {runs})", ["Checkout", "Seconds", "CPU seconds"])
    for checkout, times in zip(checkouts, zip(*rounds, strict=True), strict=True):
        row(checkout.name, *map(median, zip(*times, strict=True)))


def idle_megabytes(checkout: Path, recording: Path, processes: int) -> tuple[int, int]:
    """Return the first process's resident memory, and that of all, with shared pages counted once."""
    with Server(recording.parent, hmnet_of(checkout), processes=processes) as server:
        for _ in range(4 * processes):
            httpx.post(f"{server.url}/v1/recognize", content=recording.read_bytes(), timeout=60).raise_for_status()
        first = psutil.Process(server.process.pid)
        shares = [process.memory_full_info().pss for process in (first, *first.children())]
        return first.memory_info().rss // MEGABYTE, sum(shares) // MEGABYTE


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--against", type=Path, help="another checkout, such as the last release's")
    arguments.add_argument("--runs", type=int, default=7)
    arguments.add_argument("--processes", type=int, nargs="*", default=[1, 2, 4], help="of the server")
    args = arguments.parse_args()
    others = [args.against] if args.against else []
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "second.wav")
        samples, rate = soundfile.read(ROOT / "samples/hotel.wav")
        soundfile.write(recording, samples[:rate], rate)
        if args.runs:
            time_commands([ROOT, *others], recording, args.runs)
        table("An idle server, in MB", ["Checkout", "Processes", "Resident in the first", "Proportional, in all"])
        for processes in args.processes:
            for checkout in [ROOT, *others] if processes == 1 else [ROOT]:
                row(checkout.name, processes, *idle_megabytes(checkout, recording, processes))


if __name__ == "__main__":
    main()
