"""The cost of each language model: counting it, solving it, and sampling ten sentences, in a fresh process.

    python benchmarks/spaces/language_models.py CORPUS_FOLDER KIND...

A corpus of under 60 million tokens has its shards repeated up to that size.
"""

import sys
import tempfile
from itertools import accumulate, cycle, islice
from pathlib import Path

from harness import measure

TOKENS = 60_000_000


def build(folder, kind):
    from evaluation.experiments.running import run
    from modeling.corpora.corpus import Corpus

    corpus = Corpus(Path(folder))
    totals = accumulate(shard["tokens"] for shard in cycle(corpus.shards))
    count = next(number for number, total in enumerate(totals, 1) if total >= TOKENS)
    corpus.shards = list(islice(cycle(corpus.shards), count))
    with tempfile.TemporaryDirectory() as cache:
        assert run("contexts", corpus=corpus, kind=kind, cache=Path(cache)).figures["corpus_words"] >= TOKENS


if sys.argv[1] == "--build":
    build(*sys.argv[2:])
else:
    for kind in sys.argv[2:]:
        print(f"{kind:14}", measure(sys.executable, __file__, "--build", sys.argv[1], kind), flush=True)
