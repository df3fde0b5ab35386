"""A real station and its console in this process, with a source that the test feeds."""

import http.client
import json
import queue
import threading
import time
from contextlib import closing, contextmanager
from typing import NamedTuple

from monitor.config.loading import from_table
from monitor.core.clock import Clock
from monitor.core.records import event_id
from monitor.pipeline.levels import Scale
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.update import Health, Update
from monitor.station import building
from monitor.station.parts import health_monitor
from monitor.station.source_worker import SourceWorker
from monitor.station.specs import SourceSpec
from monitor.station.station import Station
from monitor.web.console import Console
from tests.station.scripted import Script
from tests.support import loaded_task, wait_for

TIMEOUT_S = 60
TIMELINE = "timeline"


class Fed(Script):
    """A live source that gives what is put into `queue`."""

    def __init__(self):
        self.queue = queue.Queue()
        self.origin = time.time()
        super().__init__(iter(self.queue.get, None))

    def stop(self):
        self.queue.put(None)


class Answer(NamedTuple):
    """A whole response."""

    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Event(NamedTuple):
    """A server-sent event."""

    name: str
    data: dict


class Stream:
    """A client of server-sent events. Once it has been made, it misses nothing."""

    def __init__(self, connection):
        self._connection = connection
        self.response = connection.getresponse()
        self.last_id = None
        assert self.response.status == 200
        assert self.response.readline().startswith(b"retry:")

    def blocks(self):
        """The fields of each event, also of one that has only an id."""
        fields = {}
        for line in self.response:
            name, _, value = line.decode().rstrip("\n").partition(": ")
            if name:
                fields[name] = value
                continue
            self.last_id = fields.get("id", self.last_id)
            yield fields
            fields = {}

    def __iter__(self):
        for fields in self.blocks():
            if "data" in fields:
                yield Event(fields.get("event", "message"), json.loads(fields["data"]))

    def missed(self):
        """The records that a stream of records begins with."""
        records = []
        for fields in self.blocks():
            if "data" in fields:
                records.append(json.loads(fields["data"]))
            elif "id" in fields:
                return records
        raise AssertionError("the stream ended")

    def first(self, condition=lambda event: True):
        return next(event for event in self if condition(event)).data

    def close(self):
        self._connection.close()


class Rig:
    """One source, "bank", with the store, the hooks and the console of these settings."""

    def __init__(self, task="bore", info=None, **tables):
        """With `info`, the outputs take the source for that one, whose task need not be loaded."""
        tables["web"] = {"port": 0} | tables.get("web", {})
        tables["site"] = {"name": "hut", "timezone": "UTC"} | tables.get("site", {})
        config = from_table(tables)
        self.console = Console(config)
        self.config = config.changed("web.url", self.console.url)
        self.source = Fed()
        pipeline = Pipeline("bank", loaded_task(task), Clock(self.source.origin), metered=True)
        pipeline.info = info or pipeline.info
        self.station = Station([SourceWorker(self.source, pipeline, health_monitor(task), Scale())], "hut")
        spec = SourceSpec("bank", "", "program", self.config.changed("task", task), None, None, None)
        self.station.storage = building.add_store(self.station, [spec], self.config)
        self.port = self.console._config.web.port
        self._streams = []
        self._thread = threading.Thread(target=self.station.run)

    def start(self):
        self.console.show(self.station)
        self._thread.start()
        wait_for(lambda: self.station._threads)

    def stop(self):
        self.station.stop()
        self.source.stop()
        self._thread.join(TIMEOUT_S)

    def close(self):
        self.stop()
        for stream in self._streams:
            stream.close()
        self.console.close()
        assert not self.station._crashes

    def hear(self, *records, **fields):
        """Give the outputs these records as the source's own, made just now. Returns the first one's event."""
        position_s = max(record.get("end_s", record.get("alert_s", record["start_s"])) for record in records)
        clock = Clock(time.time() - position_s)
        stamped = [{"source": "bank", "time": clock.isoformat(time.time())} | record for record in records]
        fields = {"health": Health("listening"), "made": time.time()} | fields
        self.station._deliver(Update(self.station.sources[0], TIMELINE, clock, position_s, stamped, **fields))
        return event_id(TIMELINE, records[0])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_S)

    def request(self, method, path, body=None, headers=None):
        with closing(self.connect()) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, path, value, headers=None):
        return self.request("POST", path, json.dumps(value), {"Content-Type": "application/json"} | (headers or {}))

    def stream(self, path, headers=None):
        connection = self.connect()
        connection.request("GET", path, headers=headers or {})
        self._streams.append(Stream(connection))
        return self._streams[-1]

    def stored(self, event):
        """The event as the API gives it, once it has been stored."""
        wait_for(lambda: self.get(f"/api/events/{event}").status == 200)
        return self.get(f"/api/events/{event}").json()


@contextmanager
def running(task="bore", **tables):
    with closing(Rig(task, **tables)) as rig:
        rig.start()
        yield rig


def pad(start_s=1.0):
    scores = {"pleasure": -0.5, "arousal": 0.7, "dominance": 0.4, "emotion": "angry", "probabilities": {"angry": 1.0}}
    return {"type": "pad", "start_s": start_s, "end_s": start_s + 2, "speaker": "speaker 1", **scores}


def emotion_held(start_s=1.0):
    return pad(start_s) | {"type": "emotion_held", "rule": "quarrel", "alert_s": start_s + 2}


def gap(start_s):
    return {"type": "gap", "start_s": start_s, "end_s": start_s + 0.5}
