"""The corpora and spaces that the results rest on, made by the commands and kept in COMPOSES_HOME.

Import this first: it sets Django up. Each build prints its cost to standard error.
"""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import django

ROOT = Path(__file__).resolve().parents[2]
HOME, DATA = Path(os.environ["COMPOSES_HOME"]), Path(os.environ["COMPOSES_TEST_DATA"])
sys.path.insert(0, str(ROOT))
os.environ["DJANGO_SETTINGS_MODULE"] = "composes_web.settings"
django.setup()

# ruff: noqa: E402
from composes_web.command import prepare_database
from composes_web.projects.services import first_project
from modeling.corpora.corpus import Corpus
from modeling.services import spaces, stored

WIKI = sorted(DATA.glob("corpus/*.txt.xz"))
FULL, PARSED = "wiki-10", "wiki-3-parsed"
SIZES = {"wiki-1": 1, "wiki-3": 3, FULL: 10}  # How many of the ten files each takes.
CORPORA = {
    **{name: WIKI[:files] for name, files in SIZES.items()},
    PARSED: [*WIKI[:3], "--parse"],
    "italian": [DATA / "italian/eltec-ita.txt.xz", "--language", "it"],
    "treebank": sorted(DATA.glob("treebank/*.conllu.xz")),
}
# Any other space is the default build of the corpus of its name.
SPACES = {
    "strudel": [FULL, "--contexts", "strudel"],
    "memory": [PARSED, "--contexts", "dependencies", "--reduction", "none"],
}


@cache
def project():
    prepare_database()
    return first_project()


def _made(rows, name, *command):
    if not rows.filter(name=name).exclude(facts={}):
        with subprocess.Popen([sys.executable, ROOT / "manage.py", *command]) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        cost = f"{usage.ru_utime + usage.ru_stime:.0f} s CPU, at most {usage.ru_maxrss / 1e6:.2f} GB"
        print(*command[:3], cost, file=sys.stderr)
    return rows.get(name=name)


@cache
def corpus(name):
    return Corpus(_made(project().corpora, name, "corpus", "add", name, *CORPORA[name]).path)


@cache
def space(name):
    source, *options = SPACES.get(name, [name])
    corpus(source)
    return spaces.open_space(
        _made(project().spaces, name, "space", "build", name, "--corpus", source, *options)
    )


def trained(source):
    """Where the site keeps what is learned from this corpus or space."""
    return stored.trained_folder(source.folder.name)
