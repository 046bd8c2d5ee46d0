"""GET /metrics, in the format of Prometheus."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Where this names a folder, the library adds up the counts of all workers in it.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
ROUTES = {"eval", "recommend", "ratings", "users", "health", "metrics", "workbench"}


class Metrics:
    """`gauges` gives each one's description and present value."""

    def __init__(self, gauges: Callable[[], Mapping[str, tuple[str, float]]]) -> None:
        # The library looks for SHARED_FOLDER when it is imported.
        import prometheus_client as prometheus
        from prometheus_client.multiprocess import MultiProcessCollector

        self._gauges, self._registry = gauges, prometheus.CollectorRegistry()
        own = None if SHARED_FOLDER in os.environ else self._registry
        if own is None:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        else:
            prometheus.ProcessCollector(registry=own)
        self._registry.register(self)  # type: ignore[arg-type]
        requests = prometheus.Counter(
            "ccp_requests", "Requests answered.", ["route", "status"], registry=own
        )
        seconds = prometheus.Histogram(
            "ccp_request_seconds", "Time to answer.", ["route"], buckets=BUCKETS, registry=own
        )
        self.events = prometheus.Counter(
            "ccp_events", "Events that were stored, or were duplicates.", ["outcome"], registry=own
        )
        self.requests, self.seconds = cache(requests.labels), cache(seconds.labels)

    def collect(self) -> Iterator[object]:
        from prometheus_client.core import GaugeMetricFamily

        for name, (description, value) in self._gauges().items():
            yield GaugeMetricFamily(name, description, value)

    def text(self) -> bytes:
        from prometheus_client import generate_latest

        return generate_latest(self._registry)


class Counting:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            # The rest of a path may be a user's id.
            first = scope["path"][1:].partition("/")[0]
            route = f"/{first}" if first in ROUTES else "other"
            self._metrics.requests(route, status).inc()
            self._metrics.seconds(route).observe(perf_counter() - start)
