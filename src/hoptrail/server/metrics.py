"""Prometheus metrics. No label holds a client's text, so the number of series is bounded."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hoptrail.server.pool import Pool

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics(Collector):
    """One server's metrics, all in `registry`. Those of the pool are read on each scrape."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self.registry = pool, CollectorRegistry()
        counter = partial(Counter, registry=self.registry)
        self.requests = counter("hoptrail_requests", "Requests served.", ["route", "code"])
        self.answers = counter("hoptrail_answers", "Answers given.", ["status"])
        self.corrections = counter("hoptrail_corrections", "Corrections saved.")
        self.seconds = Histogram(
            "hoptrail_request_seconds",
            "Time to reply, with the wait for a worker.",
            ["route"],
            buckets=_BUCKETS,
            registry=self.registry,
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[Metric]:
        pool = self._pool
        yield GaugeMetricFamily("hoptrail_workers", "Jobs that can run at once.", pool.workers)
        yield GaugeMetricFamily(
            "hoptrail_requests_in_progress", "Requests running or waiting.", pool.requests
        )
        lost = CounterMetricFamily("hoptrail_workers_lost", "Workers replaced.", labels=["cause"])
        for cause in ("time_limit", "died"):
            lost.add_metric([cause], pool.lost[cause])
        yield lost


class MetricsMiddleware:
    """ASGI middleware that counts and times requests, also those that the guard refuses."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: frozenset[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()
        route = scope["path"] if scope.get("path") in self._routes else "other"

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.monotonic() - began)
            await send(message)

        await self._app(scope, receive, counted)
