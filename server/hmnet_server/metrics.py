"""Prometheus metrics."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, values
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from hmnet.errors import HmnetError
from hmnet_server.settings import ServerSettings
from hmnet_server.usage import Usage

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
_REAL_TIME_FACTORS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


@contextmanager
def metrics_in_files() -> Iterator[None]:
    """Have each process count in files that all can read. `Metrics` for several processes must be made within this."""
    try:
        folder = tempfile.TemporaryDirectory(prefix="hmnet-metrics-")
    except OSError:
        raise HmnetError("several processes need a writable temporary folder for their metrics; set TMPDIR") from None
    with folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder.name
        values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]  # it was chosen on import
        yield


class _UsageGauges(Collector):
    """What all the processes have in hand."""

    def __init__(self, usage: Usage, stream_budget: float) -> None:
        self._usage = usage
        self._stream_budget = stream_budget

    def collect(self) -> Iterator[GaugeMetricFamily]:
        total = self._usage.total
        load = total("cpu_cost") / self._stream_budget
        yield GaugeMetricFamily("hmnet_queue", "Uploads arriving, waiting or being recognised.", total("uploads"))
        yield GaugeMetricFamily("hmnet_streams", "Open streams.", total("streams"))
        yield GaugeMetricFamily("hmnet_stream_load", "The share of the streams' CPU budget in use.", load)


class Metrics:
    """What /metrics reports."""

    def __init__(self, settings: ServerSettings, usage: Usage) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(_UsageGauges(usage, settings.stream_budget))
        registry = None
        if settings.processes == 1:
            registry = self.registry
            ProcessCollector(registry=registry)
        else:  # it reads the metrics below from every process's files
            MultiProcessCollector(self.registry)  # type: ignore[no-untyped-call]
        self.audio = Counter("hmnet_audio_seconds", "Audio recognised.", ["model"], registry=registry)
        self.real_time_factor = Histogram(
            "hmnet_real_time_factor",
            "CPU seconds per second of audio.",
            ["model"],
            buckets=_REAL_TIME_FACTORS,
            registry=registry,
        )
        self.requests = Histogram(
            "hmnet_request_seconds",
            "Time to answer HTTP requests.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.latency = Histogram(
            "hmnet_stream_latency_seconds", "From a stream's audio to its events.", buckets=_SECONDS, registry=registry
        )
        self.refusals = Counter(
            "hmnet_refusals", "Requests and streams ended by an error.", ["type"], registry=registry
        )
