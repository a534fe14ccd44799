"""What the space benchmarks share. COMPOSES_TEST_DATA names the folder of public data."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))
DATA = Path(os.environ["COMPOSES_TEST_DATA"])
CORPUS = sorted((DATA / "corpus").glob("*.txt.xz"))
COMPOSES = [sys.executable, str(ROOT / "manage.py")]
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


@dataclass
class Cost:
    cpu: float
    wall: float
    gigabytes: float

    def __str__(self):
        return f"{self.cpu:6.1f} s CPU  {self.wall:6.1f} s wall  {self.gigabytes:.2f} GB peak"


def measure(*command):
    """Run a command in a process of its own, start-up included."""
    started = time.monotonic()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        log = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, log
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1e6)


def new_home(folder):
    os.environ["COMPOSES_HOME"] = str(folder)
    measure(*COMPOSES, "space", "list")
    return folder


def only_space(home):
    from modeling.spaces.store import VectorSpace

    (folder,) = (home / "spaces").iterdir()
    return VectorSpace(folder)


def word_scores(words, vectors):
    """Spearman's rho over all pairs of each set. To be strict, a pair with an unknown word scores 0."""
    from modeling.text import lemma

    judgments = DATA / "judgments"
    sets = {
        "WordSim-353": pd.read_csv(judgments / "wordsim353/combined.csv"),
        "SimLex-999": pd.read_csv(judgments / "simlex999/SimLex-999.txt", sep="\t").iloc[:, [0, 1, 3]],
        "MEN": pd.read_csv(judgments / "men/MEN_dataset_natural_form_full", sep=" ", header=None),
    }
    index = {word: row for row, word in enumerate(words)}

    def unit(word):
        row = index.get(word.lower(), index.get(lemma(word)))
        return 0 * vectors[0] if row is None else vectors[row] / (np.linalg.norm(vectors[row]) or 1)

    scores = {
        name: spearmanr([unit(a) @ unit(b) for a, b, _ in pairs.to_numpy()], pairs.iloc[:, 2]).statistic
        for name, pairs in sets.items()
    }
    return "  ".join(
        f"{name} {rho:.3f}" for name, rho in {**scores, "mean": np.mean(list(scores.values()))}.items()
    )
