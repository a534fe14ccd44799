"""Participants who keep coming while a site is broken, and repeat each call as their browsers would."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, cycle

import requests

from tests.support.lab import PATIENCE
from tests.support.site import wait_until


class Crowd:
    """`with Crowd(lab):` ends by checking that the stored ratings are exactly the acknowledged ones."""

    headers = {}

    def __init__(self, lab, size=3, think=0.1, urls=(), name="p", **study):
        self.lab, self.size, self.think, self.name = lab, size, think, name
        self.slug, self.urls = lab.call("open_study", **study), cycle(urls or [lab.url])
        self.acknowledged, self.waits, self.failures = [], [], 0
        self.finished = {}  # and when
        self.numbers, self.stopping = count(), threading.Event()

    def __enter__(self):
        self.pool = ThreadPoolExecutor(self.size)
        self.people = [self.pool.submit(self._keep_coming) for _ in range(self.size)]
        self.goes_on()
        return self

    def __exit__(self, failure, *rest):
        self.stopping.set()
        self.pool.shutdown()
        if not failure:
            for person in self.people:
                person.result()
            assert sorted(self.lab.call("ratings", self.slug)) == sorted(self.acknowledged)

    def goes_on(self):
        """Wait until the site has acknowledged more ratings than can have been on their way."""
        wanted = len(self.acknowledged) + 2 * self.size
        wait_until(lambda: len(self.acknowledged) >= wanted or any(p.done() for p in self.people), PATIENCE)

    def _keep_coming(self):
        with self.lab.browser() as session:
            session.headers.update(self.headers)
            while not self.stopping.is_set():
                self.take_part(session, f"{self.name}{next(self.numbers)}")

    def take_part(self, session, pid):
        start = self._call(session, f"start/?pid={pid}", {"consent": True})
        session.headers["Authorization"] = f"Bearer {start['token']}"
        for position in range(len(start["trials"])):
            value = 1 + (sum(pid.encode()) + position) % 7
            self._call(session, "ratings/", {"ratings": [{"position": position, "value": value}]})
            self.acknowledged.append((pid, position, value))
            self.stopping.wait(self.think)
        assert self._call(session, "finish/", {})["code"]
        self.finished[pid] = time.monotonic()

    def _call(self, session, name, body):
        began = time.monotonic()
        while time.monotonic() < began + PATIENCE:
            with suppress(requests.RequestException):
                reply = session.post(f"{next(self.urls)}/s/{self.slug}/{name}", json=body, timeout=PATIENCE)
                if reply.status_code < 500:
                    assert reply.ok, reply.text
                    self.waits.append(time.monotonic() - began)
                    return reply.json()
            self.failures += 1
            time.sleep(0.4)
        raise TimeoutError(name)
