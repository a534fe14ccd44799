"""SIGKILL the server 20 times under load, then compare what was acknowledged with what is stored.

python benchmarks/collection/crashes.py [postgres://USER@HOST/postgres]
"""

import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from harness import fresh_site, kill

PARTICIPANTS, TRIALS, KILLS = 50, 600, 20


def main() -> None:
    with fresh_site(postgres="".join(sys.argv[1:])) as site, ThreadPoolExecutor() as pool:
        site.launch(trials=TRIALS, places=PARTICIPANTS)
        server, joined, rng = site.serve("--no-worker"), threading.Event(), Random(0)
        crowd = site.crowd(PARTICIPANTS, on_joined=joined.set)
        running, acknowledged = pool.submit(crowd.run), crowd.report.acknowledged
        joined.wait(120)
        for _ in range(KILLS):
            enough = len(acknowledged) + rng.randrange(200, 1000)
            while len(acknowledged) < enough and not running.done():
                time.sleep(0.002)
            kill(server)
            assert len(acknowledged) < PARTICIPANTS * TRIALS, "The load ended before the last kill."
            server = site.serve("--no-worker")
        report = running.result()
        sent = Counter(
            (int(token.split(".")[0]), own["position"], own["value"]) for token, own in acknowledged
        )
        stored = Counter(site.stored())
        print(
            f"{KILLS} kills, {report.errors:,} requests sent again, {sent.total():,} ratings acknowledged: "
            f"{(sent - stored).total()} lost, {(stored - sent).total()} doubled; {report.finished} finished"
        )


if __name__ == "__main__":
    main()
