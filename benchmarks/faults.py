"""Break running sites while 20 participants rate and a real space is built, and see what is left.

    COMPOSES_TEST_DATA=FOLDER unshare --mount python -m benchmarks.faults [FAULT...]

It needs root, to mount a small file system that it can fill, and the programs that tests/faults needs.
"""

import lzma
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles

import psutil

from tests.support.crowd import Crowd
from tests.support.lab import Laptop, Server
from tests.support.recruiters import SONA, FakeSona, serving
from tests.support.site import wait_until

CORPUS_BYTES = 6_000_000
RECIPE = {"dims": 100, "words": 5000}
OUTAGE_SECONDS, LONGEST_SECONDS = 10, 1200


def under_way(lab, job, attempt=1):
    wait_until(lambda: lab.call("job", job)["attempt"] >= attempt, LONGEST_SECONDS)


def workers_busy(lab, job):
    for more in [lab.call("build_space", **RECIPE) for _ in range(7)]:
        lab.ended(more, LONGEST_SECONDS)


def workers_killed(lab, job):
    for attempt in (1, 3):  # While the vocabulary is chosen or counted, and while the vectors are made.
        under_way(lab, job, attempt)
        for process in lab.children("worker"):
            process.kill()


def everything_killed(lab, job):
    lab.pull_the_plug()


def out_of_memory(lab, job):
    processes = lab.children("worker")
    for process in processes:
        lab.limit(psutil.RLIMIT_AS, process.memory_info().vms + 2**20, [process])
    lab.ended(job, LONGEST_SECONDS)
    lab.limit(psutil.RLIMIT_AS, None, processes)


def redis_restarted_empty(lab, job):
    lab.lose_redis()
    time.sleep(OUTAGE_SECONDS)
    lab.start("redis")


def postgresql_killed(lab, job):
    lab.kill("postgres")
    time.sleep(OUTAGE_SECONDS)
    lab.start("postgres")


def full_disk(lab, job):
    ballast, until = lab.folder / "disk" / "ballast", time.monotonic() + 3 * OUTAGE_SECONDS
    with ballast.open("wb", buffering=0) as file:
        while time.monotonic() < until:  # Whatever the site frees is taken too.
            with suppress(OSError):
                while file.write(bytes(2**16)):
                    pass
            time.sleep(0.05)
    ballast.unlink()
    for name, process in list(getattr(lab, "running", {}).items()):
        if process.poll() is not None:
            lab.start(name)  # As Docker would.


ANYWHERE = [workers_busy, workers_killed, everything_killed, out_of_memory]
SITES = [
    (Laptop, ANYWHERE),
    (Server, [*ANYWHERE, redis_restarted_empty, postgresql_killed]),
    (Laptop, [full_disk]),
    (Server, [full_disk]),
]


@contextmanager
def site(kind, *, small_disk, **settings):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        if small_disk:
            (disk := folder / "disk").mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "faults", disk], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", disk])
            (disk / "home").mkdir()
            (folder / "home").symlink_to(disk / "home")
            settings |= {"database_folder": disk} if kind is Server else {}
        lab = kind(folder, **settings)
        stack.callback(lab.close)
        with lzma.open(Path(os.environ["COMPOSES_TEST_DATA"]) / "corpus" / "enwiki-00.txt.xz") as text:
            (folder / "corpus.txt").write_bytes(b"".join(text.readlines(CORPUS_BYTES)))
        lab.open().run("corpus", "add", "wiki", "corpus.txt")
        yield lab


def drill(lab, fault, credits):
    """With no `fault` at all, there is no job either."""
    credits.clear()
    ending = "no job"
    with Crowd(lab, size=20, think=1, places=5000, **SONA) as crowd:
        crowd.waits.clear()
        if fault:
            under_way(lab, job := lab.call("build_space", **RECIPE))
            fault(lab, job)
            if ending := lab.ended(job, LONGEST_SECONDS)["error"]:
                lab.call("retry", job)
                ending = f'"{ending}" On retry: {lab.ended(job, LONGEST_SECONDS)["error"]}'
            ending += f"space {lab.call('checksum_of_space', job)[:8]}"
        else:
            time.sleep(2 * OUTAGE_SECONDS)
        crowd.goes_on()
    lost = set(crowd.acknowledged) - set(lab.call("ratings", crowd.slug))
    wait_until(lambda: not lab.call("credits_due", crowd.slug), LONGEST_SECONDS)
    time.sleep(2)  # The last call is on its way.
    delay = max(when - crowd.finished[pid] for pid, when in credits)
    twice = len(credits) - len(dict(credits))
    waits = [median(crowd.waits), quantiles(crowd.waits, n=20)[-1], max(crowd.waits)]
    counts = [len(crowd.acknowledged), len(lost), crowd.failures, len(crowd.finished) - len(credits), twice]
    return [*counts, *(round(1000 * wait) for wait in waits), round(delay, 1), ending]


def main(wanted):
    credits, sona = [], FakeSona({f"p{number}" for number in range(5000)})

    def credit(*call):
        credits.append((call[2]["survey_code"], time.monotonic()))
        return sona(*call)

    counts = "acknowledged, lost, repeated calls, uncredited, credited twice"
    print(f"site, fault, {counts}, median ms, p95 ms, longest ms, slowest credit s, job".replace(", ", " | "))
    with serving(credit) as url:
        for kind, faults in SITES:
            if not (faults := [fault for fault in faults if not wanted or fault.__name__ in wanted]):
                continue
            with site(kind, small_disk=full_disk in faults, COMPOSES_SONA_URL=f"{url}/SCHOOL") as lab:
                for fault in [None] * (workers_busy in faults) + faults:
                    row = [kind.__name__, fault.__name__ if fault else "idle", *drill(lab, fault, credits)]
                    print(*row, sep=" | ", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
