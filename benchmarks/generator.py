"""The generator's English against a treebank, and its CPU time.

COMPOSES_TEST_DATA names the folder of public data.
"""

import lzma
import os
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from evaluation.generation.generator import generate

FORMS = {
    "NNS": "plural",
    "VBZ": "present singular",
    "VBD": "past singular",
    "VBN": "participle",
    "VBG": "ing",
}


def tokens():
    """(form, lemma, tag) of each word that is spelled correctly, by the treebank's own account."""
    for path in sorted(Path(os.environ["COMPOSES_TEST_DATA"], "treebank").glob("*.conllu.xz")):
        for line in lzma.decompress(path.read_bytes()).decode().splitlines():
            cells = line.split("\t")
            if len(cells) == 10 and cells[0].isdigit():
                typo = "Typo" in cells[5] or "Abbr" in cells[5]
                yield ("?" if typo else cells[1]), cells[2], cells[4]


def english():
    words = list(tokens())
    cases = Counter(
        (f"{{x {FORMS[tag]}}}", lemma, form)
        for form, lemma, tag in words
        if tag in FORMS and form.isalpha() and form.islower() and lemma.isalpha() and form != "were"
    )
    cases.update(
        ("a {x}", second, f"{first} {second}")
        for (first, _, tag), (second, _, _) in pairwise(words)
        if first in ("a", "an") and tag == "DT" and second.isalnum()
    )
    for line in dict.fromkeys(case[0] for case in cases):
        own = {case: count for case, count in cases.items() if case[0] == line}
        made = {case: generate(f"text: {line}\nlist x: {case[1]}").rows[0].text for case in own}
        wrong = [case for case in own if made[case] != case[2]]
        share = 1 - sum(map(own.get, wrong)) / sum(own.values())
        print(f"{line}: {share:.1%} of {sum(own.values()):,} tokens, missing {len(wrong)} words")
        print("  ", ", ".join(f"{made[case]} for {case[2]}" for case in wrong))


def speed():
    from evaluation.generation.english import lexicon

    lists = {
        name: [word for word in lexicon()[name] if word.isalpha()][::4][:1000]
        for name in ("noun", "verb", "adj")
    }
    template = (
        "text: [the {adj} {noun number}] [{verb with noun} [a {noun2}]].\nfactor number: singular, plural\n"
    )
    template += "".join(f"list {name}: {', '.join(words)}\n" for name, words in lists.items())
    for items in (12, 5_000, 50_000):
        start = time.process_time()
        made = generate(template, items=items)
        print(f"{len(made.rows):,} stimuli from 10^12 items: {time.process_time() - start:.2f} CPU seconds")


if __name__ == "__main__":
    english()
    speed()
