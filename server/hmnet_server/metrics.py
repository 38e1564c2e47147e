"""Prometheus metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
_REAL_TIME_FACTORS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class Metrics:
    """What /metrics reports."""

    def __init__(self) -> None:
        registry = CollectorRegistry()
        self.registry = registry
        ProcessCollector(registry=registry)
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
        self.queue = Gauge("hmnet_queue", "Uploads arriving, waiting or being recognised.", registry=registry)
        self.streams = Gauge("hmnet_streams", "Open streams.", registry=registry)
        self.load = Gauge("hmnet_stream_load", "The share of the streams' CPU budget in use.", registry=registry)
        self.refusals = Counter(
            "hmnet_refusals", "Requests and streams ended by an error.", ["type"], registry=registry
        )
