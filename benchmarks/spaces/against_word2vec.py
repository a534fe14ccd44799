"""From raw text to a space: the default build against gensim's default word2vec.

python benchmarks/spaces/against_word2vec.py [NUMBER_OF_FILES]
"""

import lzma
import re
import sys
import tempfile
from pathlib import Path


def train(folder, *paths):
    """gensim at its cheapest: the text tokenised once into a file, and one thread, which wastes no CPU."""
    from gensim.models import Word2Vec

    with Path(folder, "tokens.txt").open("w", encoding="utf-8") as tokens:
        for path in paths:
            with lzma.open(path, "rt", encoding="utf-8") as lines:
                tokens.writelines(" ".join(re.findall(r"[^\W_]+", line.lower())) + "\n" for line in lines)
    model = Word2Vec(corpus_file=tokens.name, workers=1)
    model.wv.save_word2vec_format(f"{folder}/vectors.bin", binary=True)


def main(files=10):
    from gensim.models import KeyedVectors
    from harness import COMPOSES, CORPUS, measure, new_home, only_space, word_scores

    paths, ours = CORPUS[: int(files)], {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, options in {"word space": ["--no-phrases"], "with phrases": []}.items():
            home = new_home(Path(scratch, name))
            ours[name] = measure(*COMPOSES, "space", "build", "wiki", *paths, *options)
            space = only_space(home)
            print(f"{name:14}{ours[name]}  {word_scores(space.words, space.vectors)}", flush=True)
        peer = measure(sys.executable, __file__, "train", scratch, *paths)
        vectors = KeyedVectors.load_word2vec_format(f"{scratch}/vectors.bin", binary=True)
    print(f"{'word2vec':14}{peer}  {word_scores(vectors.index_to_key, vectors.vectors)}")
    for name, cost in ours.items():
        print(f"{name}: {cost.cpu / peer.cpu:.3f} of word2vec's CPU time")


if __name__ == "__main__":
    train(*sys.argv[2:]) if sys.argv[1:2] == ["train"] else main(*sys.argv[1:])
