"""Prometheus metrics, at /metrics."""

from collections.abc import Callable, Iterator, Mapping

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from monitor.core.errors import MonitorError
from monitor.outputs.status import Status
from monitor.pipeline.levels import MEASURES


class _Station(Collector):
    def __init__(self, statuses: Mapping[str, Status], waiting: Callable[[], Mapping[str, int]]) -> None:
        self._statuses, self._waiting = statuses, waiting

    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("monitor_source_up", "1 while the source is connected and not deaf", labels=["source"])
        bore = GaugeMetricFamily("monitor_bore", "1 from a bore's alert to its end", labels=["source"])
        level = GaugeMetricFamily("monitor_level_db", "The last minute's level", labels=["source", "measure", "unit"])
        records = CounterMetricFamily("monitor_records", "Records since the start", labels=["source", "type"])
        waiting = GaugeMetricFamily("monitor_alerts_waiting", "Alerts not yet delivered", labels=["hook"])
        for name, status in self._statuses.items():
            up.add_metric([name], status.health == "listening")
            bore.add_metric([name], status.bore)
            if minute := status.level:
                for measure in MEASURES:
                    level.add_metric([name, measure, status.unit], minute[measure])
            for kind, count in dict(status.counts).items():
                records.add_metric([name, kind], count)
        for hook, count in self._waiting().items():
            waiting.add_metric([hook], count)
        yield from (up, bore, level, records, waiting)


def serve(
    host: str, port: int, statuses: Mapping[str, Status], waiting: Callable[[], Mapping[str, int]]
) -> Callable[[], None]:
    """Returns the function that stops it."""
    registry = CollectorRegistry()
    registry.register(_Station(statuses, waiting))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise MonitorError(f"Cannot serve metrics on {host}:{port}: {error.strerror}. Change metrics.port.") from None

    def stop() -> None:
        server.shutdown()
        server.server_close()

    return stop
