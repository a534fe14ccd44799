"""Time every page and download that tests/access/routes.txt lists, on a site that timed_site built.

    python -m benchmarks.page_speed FOLDER [PATTERN]

Each route is sent through Django's test client, in a fork of a server that has shown only its home page.
What it changes is rolled back. It prints the first request, the next one, the process's peak
memory, and the numeric or model libraries that the route loaded.
"""

import json
import os
import re
import resource
import sys
import time
from pathlib import Path

from benchmarks.timed_site import open_site

REPEATED_UP_TO = 2  # A request that takes more CPU seconds than that is sent once.
LIBRARIES = "numpy pandas scipy sklearn statsmodels gensim onnxruntime tokenizers torch spacy".split()
TARGET = 0.3
MORE = [
    "/admin/studies/{study}/export/?table=ratings&format=json",
    "/admin/studies/{study}/export/?table=ratings&format=xlsx",
    "/admin/stimuli/{set}/?q=wordaa&page=100",
]


def visitors(ids):
    from django.contrib.auth.models import User
    from django.test import Client

    from composes_web.tokens.services import issue

    owner, browser = User.objects.get(username="owner"), Client(raise_request_exception=False)
    browser.force_login(owner)
    browser.get("/admin/")
    owner.tokens.filter(name="timer").delete()
    script, participant = (
        Client(headers={"Authorization": f"Bearer {token}"}, raise_request_exception=False)
        for token in (issue(user=owner, name="timer"), ids["participant_token"])
    )
    return lambda line: (
        script if line.path.startswith("/api/") else participant if line.who == "participant" else browser
    )


def timed(client, line, ids):
    from tests.access.table import request
    from tests.support.world import undone

    with undone():
        wall, cpu = time.perf_counter(), time.process_time()
        response = request(client, line, ids)
        for _ in response:
            pass
        return time.process_time() - cpu, time.perf_counter() - wall, response.status_code


def measure(client, line, ids):
    cpu, wall, status = timed(client, line, ids)
    again = timed(client, line, ids)[:2] if cpu < REPEATED_UP_TO else (cpu, wall)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    figures = " ".join(f"{1000 * each:9,.0f}" for each in (cpu, wall, *again))
    loaded = " ".join(name for name in LIBRARIES if name in sys.modules)
    print(f"{figures} {peak:5.0f} {status} {line.method:6} {line.path}  {loaded}", flush=True)
    return cpu <= TARGET


def main(folder, pattern="", *, api=False, more=MORE):
    open_site(folder)
    from django.db import connection

    import composes_web.wsgi  # noqa: F401
    from composes_web.command import prepare_database
    from tests.access.table import Line, table

    prepare_database()
    ids = json.loads(Path(folder, "ids.json").read_text())
    client_for = visitors(ids)
    lines = [line for line in table() if line.who != "nobody" and line.path.startswith("/api/") == api]
    lines += [Line("GET", path, "viewer") for path in more]
    lines = [line for line in lines if re.search(pattern, f"{line.method} {line.path}")]
    if api:
        client_for(lines[0]).get("/api/v1/projects/")  # The first call of all loads the API itself.
    connection.close()
    print("First: CPU   wall ms Next: CPU   wall ms    MB", flush=True)
    slow = 0
    for line in lines:
        if not os.fork():
            os._exit(not measure(client_for(line), line, ids))
        slow += bool(os.wait()[1])
    print(f"{len(lines) - slow} of {len(lines)} first requests took {TARGET} CPU seconds or less")


if __name__ == "__main__":
    main(*sys.argv[1:])
