"""Time the API on a real server that holds a million simulated ratings, and `composes dataset add`.

COMPOSES_TEST_DATA=FOLDER python -m benchmarks.api_speed
"""

import os
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median

import requests

from tests.support.site import Site

TOKEN = """
from django.contrib.auth.models import User
from composes_web.projects.services import first_project
from composes_web.tokens.services import issue

user = User.objects.create(username="timer")
first_project().memberships.create(user=user, role=3)
print(issue(user=user, name="timer"))
"""
READS = [
    "studies/1/",
    "stimuli/?study=1",
    "participants/?study=1",
    "ratings/",
    "ratings/?study=1",
    "ratings/?study=1&after=990000",
    "ratings/?study=1&included=true&limit=5000",
    "ratings/?participant=9000",
    "ratings/?stimulus=9000",
]


def ratings():
    """10,000 participants rate 100 of 10,000 sentences each."""
    rng = Random(0)
    rows = (
        f"p{person},Sentence {item}.,{rng.randint(1, 7)}"
        for person in range(10_000)
        for item in rng.sample(range(10_000), 100)
    )
    return "\n".join(["participant,text,rating", *rows])


def seconds(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def main(site):
    session = requests.Session()
    session.hooks["response"] = [lambda reply, **_: reply.raise_for_status()]
    site.serve()
    session.headers["Authorization"] = (
        f"Bearer {site.run('shell', '--no-imports', '-c', TOKEN).stdout.strip()}"
    )
    api = f"{site.url}/api/v1/"
    print(f"first call: {1000 * seconds(session.get, f'{api}projects/'):.0f} ms")
    form = {"project": 1, "slug": "million", "task": "plausibility", "simulated": True}
    took = seconds(session.post, f"{api}studies/import/", form, files={"file": ratings()})
    print(f"import: {took:.1f} s")
    for path in READS:
        print(f"{path}: {1000 * median(seconds(session.get, api + path) for _ in range(5)):.0f} ms")
    print(f"export as JSON: {seconds(session.get, f'{api}studies/1/export/?format=json'):.1f} s")
    for name in ("ml2010", "events-adapt", "relpron"):
        print(f"dataset add {name}: {seconds(site.run, 'dataset', 'add', name):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sets = str(Path(os.environ["COMPOSES_TEST_DATA"], "judgments"))
        site = Site(Path(folder), COMPOSES_DATASETS=sets, COMPOSES_DATASETS_URL="")
        try:
            main(site)
        finally:
            site.stop()
