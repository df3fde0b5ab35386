"""Simulated time for a whole process.

Its threads are real, but take turns: one runs until it waits, and a seeded draw picks the next of those that can go on.
When all are waiting, the clock jumps to the earliest deadline. So work takes no time, and a seed gives the same run on
any machine, however busy.
"""

import _thread
import logging
import math
import queue
import random
import sqlite3
import sys
import threading
import time
from functools import partial

SHORTEST_WAIT_S = 1e-6  # so that rounding cannot make a thread wait for ever at one instant
BUSY_POLL_S = 0.25


class _Turn:
    """One thread's place with the scheduler."""

    def __init__(self, due_s):
        self.due_s = due_s
        self.gate = _thread.allocate_lock()
        self.gate.acquire()


class Scheduler:
    """Keeps the time, and decides which thread runs. The thread that makes it has the first turn."""

    def __init__(self, now_s, seed):
        self.now_s = now_s
        self.current = _Turn(now_s)
        self._turns = [self.current]
        self._random = random.Random(seed)
        self._countdown = math.inf
        self._interruption = None

    def deadline_s(self, timeout_s):
        if timeout_s is None:
            return math.inf
        if timeout_s <= 0:
            return self.now_s
        return self.now_s + max(timeout_s, SHORTEST_WAIT_S)

    def wait(self, waiters, deadline_s):
        """Join this list of waiters. Returns whether `wake` came before the deadline."""
        turn = self.current
        turn.due_s = deadline_s
        waiters.append(turn)
        self._pass_on()
        turn.gate.acquire()
        if turn in waiters:
            waiters.remove(turn)
            return False
        return True

    def wake(self, waiters, count=None):
        """Wake the first `count` of them, or all."""
        for turn in waiters[:count]:
            turn.due_s = self.now_s
        del waiters[:count]

    def sleep(self, seconds):
        self.wait([], self.deadline_s(seconds))

    def sleep_until(self, at_s):
        self.wait([], at_s)

    def spawn(self, function):
        turn = _Turn(self.now_s)
        self._turns.append(turn)
        _thread.start_new_thread(self._run, (turn, function))

    def after_turns(self, count, interruption):
        """Call `interruption` between two turns, once `count` more have been taken."""
        self._countdown = count
        self._interruption = interruption

    def _run(self, turn, function):
        turn.gate.acquire()
        try:
            function()
        finally:
            self._turns.remove(turn)
            self._pass_on()

    def _pass_on(self):
        self._countdown -= 1
        if self._countdown < 0:
            self._countdown = math.inf
            self._interruption()
        self.now_s = max(self.now_s, min([turn.due_s for turn in self._turns]))
        assert self.now_s < math.inf, "every thread waits for another"
        self.current = self._random.choice([turn for turn in self._turns if turn.due_s <= self.now_s])
        self.current.gate.release()


class Lock:
    """As `threading.Lock`, or as `threading.RLock` if it is `reentrant`."""

    def __init__(self, scheduler, reentrant=False):
        self.depth = 0
        self._scheduler = scheduler
        self._reentrant = reentrant
        self._owner = None
        self._waiters = []

    def acquire(self, blocking=True, timeout=-1):
        scheduler = self._scheduler
        deadline_s = scheduler.deadline_s(None if timeout < 0 else timeout)
        while self.depth and not (self._reentrant and self._owner is scheduler.current):
            if not blocking or not scheduler.wait(self._waiters, deadline_s):
                return False
        self._owner = scheduler.current
        self.depth += 1
        return True

    def release(self):
        assert self.depth, "the lock is not held"
        self.depth -= 1
        if not self.depth:
            self._scheduler.wake(self._waiters)

    def locked(self):
        return self.depth > 0

    def __enter__(self):
        return self.acquire()

    def __exit__(self, *error):
        self.release()


class Condition:
    """As `threading.Condition`. The standard library builds `Event` and `Queue` on it."""

    def __init__(self, scheduler, lock=None):
        self._scheduler = scheduler
        self._lock = lock or Lock(scheduler, reentrant=True)
        self._waiters = []

    def __enter__(self):
        return self._lock.acquire()

    def __exit__(self, *error):
        self._lock.release()

    def wait(self, timeout=None):
        return self._wait_until(self._scheduler.deadline_s(timeout))

    def wait_for(self, predicate, timeout=None):
        deadline_s = self._scheduler.deadline_s(timeout)
        while not (result := predicate()):
            if not self._wait_until(deadline_s):
                return predicate()
        return result

    def notify(self, n=1):
        self._scheduler.wake(self._waiters, n)

    def notify_all(self):
        self._scheduler.wake(self._waiters)

    def _wait_until(self, deadline_s):
        depth = self._lock.depth
        assert depth, "the lock is not held"
        self._lock.depth = 1
        self._lock.release()
        was_notified = self._scheduler.wait(self._waiters, deadline_s)
        self._lock.acquire()
        self._lock.depth = depth
        return was_notified


class Thread:
    """As `threading.Thread`. An error that ends it goes to `sys.excepthook`."""

    def __init__(self, scheduler, *, target, args=(), name=None, daemon=None):
        self.name = name
        self._scheduler = scheduler
        self._target = partial(target, *args)
        self._is_alive = False
        self._joiners = []

    def start(self):
        self._is_alive = True
        self._scheduler.spawn(self._run)

    def is_alive(self):
        return self._is_alive

    def join(self, timeout=None):
        if self._is_alive:
            self._scheduler.wait(self._joiners, self._scheduler.deadline_s(timeout))

    def _run(self):
        try:
            self._target()
        except BaseException:
            sys.excepthook(*sys.exc_info())
        self._is_alive = False
        self._scheduler.wake(self._joiners)


class Connection(sqlite3.Connection):
    """Waits for a locked database in simulated time. SQLite itself would sleep in real time."""

    def __init__(self, database, timeout=5.0, **options):
        super().__init__(database, timeout=0, **options)
        self._timeout_s = timeout

    def execute(self, statement, *values):
        if statement.startswith("PRAGMA busy_timeout ="):
            self._timeout_s = int(statement.partition("=")[2]) / 1000
            return self.cursor()
        deadline_s = time.monotonic() + self._timeout_s
        while True:
            try:
                return super().execute(statement, *values)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline_s:
                    raise
            time.sleep(min(BUSY_POLL_S, deadline_s - time.monotonic()))


def install(scheduler, posix_at, booted_s):
    """Put this process on the scheduler's time, for good. `posix_at` gives the computer's clock at each second."""

    def monotonic(clock_id=None):
        return scheduler.now_s - booted_s

    time.time = lambda: posix_at(scheduler.now_s)
    time.time_ns = lambda: round(time.time() * 1e9)
    time.monotonic = monotonic
    time.perf_counter = monotonic
    time.clock_gettime = monotonic
    time.sleep = scheduler.sleep
    queue.time = monotonic
    threading.Lock = partial(Lock, scheduler)
    threading.RLock = partial(Lock, scheduler, reentrant=True)
    threading.Condition = partial(Condition, scheduler)
    threading.Thread = partial(Thread, scheduler)
    logging.logThreads = False  # `threading` does not know these threads
    sqlite3.connect = Connection
