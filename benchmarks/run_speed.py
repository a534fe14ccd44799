"""Time `composes evaluate` and the dashboards on the public data sets, on a fresh data folder.

COMPOSES_TEST_DATA=FOLDER python -m benchmarks.run_speed [SET]...
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.support.published import SETS, import_published
from tests.support.site import Site

PAGES = """
import time
from django.contrib.auth.models import User
from django.test import Client
from evaluation.models import Run

user, client = User.objects.create(username="timer", is_staff=True), Client(headers={"host": "localhost"})
Run.objects.first().study.project.memberships.create(user=user, role=1)
client.force_login(user)

def timed(path):
    start = time.perf_counter()
    assert client.get(path).status_code == 200
    return f"{1000 * (time.perf_counter() - start):.0f} ms"

for run in Run.objects.filter(nested=True).order_by("pk"):
    dashboard, human = run.get_absolute_url(), f"/admin/studies/{run.study_id}/human/"
    timed(dashboard)
    print(f"{run.study}: dashboard {timed(dashboard)}; human results {timed(human)}, then {timed(human)}")
"""


def seconds(site, *arguments):
    start = time.perf_counter()
    site.run(*arguments)
    return f"{time.perf_counter() - start:.1f} s"


def main(slugs):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        for slug in slugs:
            import_published(site, Path(os.environ["COMPOSES_TEST_DATA"]), slug)
            site.run("evaluate", slug, "--model", "additive", "--no-nested")  # encodes the set's new words
            plain, nested = (
                seconds(site, "evaluate", slug, option) for option in ("--no-nested", "--nested")
            )
            print(f"{slug}: evaluate {nested}, or {plain} without nested tests", flush=True)
        print(site.run("shell", "--no-imports", "-c", PAGES).stdout)


if __name__ == "__main__":
    main(sys.argv[1:] or SETS)
