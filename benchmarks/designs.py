"""Times the study commands on a pool of 10,000 and of 100,000 stimuli: python benchmarks/designs.py"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"


def timed(folder: Path, *arguments: str) -> str:
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, MANAGE, "study", *arguments],
        cwd=folder,
        env={**os.environ, "COMPOSES_HOME": str(folder / "home")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"study {arguments[0]} failed")
    return f"{time.perf_counter() - start:5.1f} s {usage.ru_maxrss / 1024:5.0f} MB"


def main() -> None:
    for count in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            rows = (f"{n // 4},{'abcd'[n % 4]},The {n}th sentence is here.\n" for n in range(count))
            (folder / "stimuli.csv").write_text("item,condition,text\n" + "".join(rows))
            timed(folder, "list")
            for command in (
                "create pool --task plausibility --stimuli stimuli.csv --design pool --ratings 5",
                "launch pool",
                "archive pool pool.zip",
                "unpack copy pool.zip",
            ):
                print(f"{count:>7,} stimuli  {command.split()[0]:<8} {timed(folder, *command.split())}")


if __name__ == "__main__":
    main()
