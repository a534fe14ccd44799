"""Importing, exporting and looking into 100,000 x 300 vectors, as whole commands, beside gensim.

python benchmarks/spaces/vector_files.py
"""

import sys
import tempfile
from pathlib import Path

from harness import COMPOSES, measure, new_home

PRELUDE = "import sys, numpy; from gensim.models import KeyedVectors as K; folder = sys.argv[1]; "
MAKE = (
    "k = K(300); k.add_vectors([f'w{n}' for n in range(100_000)], "
    "numpy.random.default_rng(0).normal(size=(100_000, 300)).round(6)); "
    "k.save_word2vec_format(folder + '/a.txt'); k.save_word2vec_format(folder + '/a.bin', binary=True)"
)
GENSIM = {
    "import .txt": "K.load_word2vec_format(folder + '/a.txt').save(folder + '/a.kv')",
    "import .bin": "K.load_word2vec_format(folder + '/a.bin', binary=True).save(folder + '/a.kv')",
    "export .txt": "K.load(folder + '/a.kv', mmap='r').save_word2vec_format(folder + '/b.txt')",
    "neighbours": "K.load(folder + '/a.kv', mmap='r').most_similar('w7')",
}

with tempfile.TemporaryDirectory() as folder:
    new_home(Path(folder, "home"))
    measure(sys.executable, "-c", PRELUDE + MAKE, folder)
    commands = {
        "import .txt": ["import", "text", f"{folder}/a.txt"],
        "import .bin": ["import", "binary", f"{folder}/a.bin"],
        "export .txt": ["export", "text", f"{folder}/b.txt"],
        "neighbours": ["neighbours", "text", "w7"],
    }
    for name, arguments in commands.items():
        ours = measure(*COMPOSES, "space", *arguments)
        peer = measure(sys.executable, "-c", PRELUDE + GENSIM[name], folder)
        print(f"{name:12} ours {ours}  gensim {peer}  ratio {peer.wall / ours.wall:.1f}", flush=True)
    print(f"the default space, first use {measure(*COMPOSES, 'space', 'neighbours', 'default', 'dog')}")
