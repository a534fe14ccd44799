"""A participant who speaks the protocol through Django's test client."""

import json

from django.test import Client


class Person:
    def __init__(self, study, pid="", query="", **request):
        self.study, self.pid, self.query = study, pid, query or f"pid={pid}"
        self.client, self.token, self.trials = Client(enforce_csrf_checks=True, **request), "", []

    def post(self, name, body=None):
        return self.client.post(
            f"/s/{self.study.slug}/{name}/?{self.query}",
            json.dumps(body or {}),
            "application/json",
            headers={"Authorization": f"Bearer {self.token}"} if self.token else {},
        )

    def start(self, **body):
        reply = self.post("start", {"consent": True, **body})
        if reply.status_code == 200:
            self.token, self.trials = reply.json()["token"], reply.json()["trials"]
        return reply

    def send(self, *ratings):
        return self.post("ratings", {"ratings": list(ratings)})

    def rate(self, value=4, count=None, rt_ms=1500):
        """`value` may be a function of the trial."""
        pick = value if callable(value) else lambda trial: value
        return self.send(
            *({"position": t["position"], "value": pick(t), "rt_ms": rt_ms} for t in self.trials[:count])
        )

    def finish(self):
        return self.post("finish")

    def complete(self, value=4, **options):
        assert self.start().status_code == 200
        assert self.rate(value, **options).status_code == 200
        self.ending = self.finish().json()
        assert self.ending["code"]
        return self

    @property
    def row(self):
        return self.study.participants.get(pk=self.token.partition(".")[0])
