"""What `/metrics` shows."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.streams = Gauge("simul_streams", "Connected speakers.", registry=registry)
        self.waiting = Gauge("simul_waiting_streams", "Streams that can be resumed.", registry=registry)
        self.viewers = Gauge("simul_viewers", "Connected viewers.", registry=registry)
        self.refused = Counter("simul_refused", "Speakers refused by a full server.", registry=registry)
        self.failures = Counter("simul_failures", "Streams ended by an internal error.", registry=registry)
        self.words = Counter("simul_words", "Stable source words received.", registry=registry)
        self.late_words = Counter(
            "simul_late_words", "Source words read in a hurry, under overload.", registry=registry
        )
        self.queue_time = Histogram(
            "simul_queue_seconds",
            "How long input waited for the engine.",
            buckets=(0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1, 3, 10),
            registry=registry,
        )
        self.batch_size = Histogram(
            "simul_batch_size",
            "Segments in one step of the engine.",
            buckets=[2**power for power in range(9)],
            registry=registry,
        )
