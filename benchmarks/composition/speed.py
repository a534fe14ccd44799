"""Composing in batches against a loop over phrases, and cross-validating ridge against fitting it once.

python benchmarks/composition/speed.py SPACE_FOLDER
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge as PeerRidge
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from composes_web.stimuli import PlainStimulus, Task
from modeling.composition import regression
from modeling.composition.examples import Observed, word_vectors
from modeling.composition.functions import LexicalFunction, Training
from modeling.composition.plan import Join
from modeling.grammar import derive
from modeling.scorers.composed import score_composed
from modeling.spaces.store import VectorSpace

KIND, PHRASES, ADJECTIVES = "adjective-noun", 10_000, 200


def best_of(work, repeats=5):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def composing(space, source, sharing):
    rng, seen = np.random.default_rng(0), source.of_kind(KIND)
    adjectives = sorted({word for word in seen.functors if source.count(KIND, word) >= 20})
    functors = rng.choice(rng.permutation(adjectives)[:ADJECTIVES], PHRASES).tolist()
    nouns = rng.choice(sorted(set(seen.arguments)), PHRASES).tolist()
    joins = [Join(KIND, *pair) for pair in zip(functors, nouns, strict=True)]
    u, v = word_vectors(space, functors), word_vectors(space, nouns)
    model = LexicalFunction(source, training=Training(sharing=sharing))
    batched = model.combine(joins, u, v)

    # The quickest loop: a ready matrix and offset for each word, and one product for each phrase.
    dims, ready = v.shape[1], {}
    for word in set(functors):
        own, join = np.tile(space.unit(word), (dims + 1, 1)), Join(KIND, word, "")
        images = model.apply(KIND, [join] * (dims + 1), own, np.eye(dims + 1, dims))
        ready[word] = np.ascontiguousarray(images[:-1] - images[-1]), images[-1]

    def loop():
        return np.array(
            [noun @ ready[word][0] + ready[word][1] for word, noun in zip(functors, v, strict=True)]
        )

    def one_at_a_time():
        return [model.combine([join], u[row : row + 1], v[row : row + 1]) for row, join in enumerate(joins)]

    assert np.allclose(batched, loop())
    ours, bare, single = (
        best_of(lambda: model.combine(joins, u, v)),
        best_of(loop, 3),
        best_of(one_at_a_time, 1),
    )
    print(
        f"sharing={sharing}: batch {ours:.3f} s; bare numpy loop {bare:.3f} s ({bare / ours:.1f}x); "
        f"a call for each phrase {single:.3f} s ({single / ours:.1f}x)"
    )
    stimuli = [PlainStimulus(f"{join.functor} {join.argument}") for join in joins]
    derive.cache_clear()
    whole = best_of(lambda: score_composed(stimuli, Task.PLAUSIBILITY, space, model), 1)
    print(f"  from text to score, with parsing: {whole:.2f} s")


def validating(source, size):
    examples = source.of_kind(KIND, size)
    x, y = examples.v, examples.observed
    once, chosen = best_of(lambda: regression.ridge(x, y, 1.0)), best_of(lambda: regression.ridge(x, y))
    peer = best_of(lambda: PeerRidge(1.0, fit_intercept=False).fit(x, y))
    peer_chosen = best_of(lambda: RidgeCV(regression.PENALTIES, fit_intercept=False).fit(x, y), 2)
    print(
        f"{size:5} examples: fit {1000 * once:.2f} ms, cross-validated {1000 * chosen:.2f} ms "
        f"({chosen / once:.1f}x); scikit-learn {1000 * peer:.2f} ms and {1000 * peer_chosen:.2f} ms"
    )


if __name__ == "__main__":
    threadpool_limits(1)
    space = VectorSpace(Path(sys.argv[1]))
    source = Observed(space)
    for sharing in (False, True):
        composing(space, source, sharing)
    for size in (20, 100, 300, 1000, 5000):
        validating(source, size)
