"""Time every page, and measure every export, of a live study with a million simulated ratings.

python -m benchmarks.page_speed FOLDER fill      # the study and its ratings
python -m benchmarks.page_speed FOLDER compute   # a run, the analysis and the human results
python -m benchmarks.page_speed FOLDER pages
python -m benchmarks.page_speed FOLDER exports [PATH]...
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from random import Random

ITEMS, RATINGS_A_STIMULUS, TRIALS = 800, 313, 100
REPEATS = 5
SLUG = "million"
PAGES = [
    "/admin/",
    "/admin/judgments/study/",
    "/admin/judgments/stimulusset/",
    "/admin/evaluation/run/",
    "/admin/results/",
    "{set}",
    "{study}",
    *(f"{{study}}{tab}/" for tab in ("recruiter", "participants", "human", "analysis", "power", "export")),
    "{study}runs/new/",
    "{study}publish/",
    "{participant}",
    "{run}",
    "{run}report/",
    "{published}",
    "{release}",
]
EXPORTS = [
    "{study}export/?table=ratings&format=csv",
    "{study}export/?table=ratings&format=json",
    "{study}export/?table=participants&format=csv",
    "{release}data/",
    "{run}report/archive/",
]


def fill():
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import transaction
    from django.utils import timezone

    from composes_web.bulk import insert_rows
    from composes_web.projects.models import Role
    from composes_web.projects.services import first_project
    from composes_web.stimuli import Task
    from judgments.design.spec import Design, Layout
    from judgments.models import Participant, Rating, Stimulus
    from judgments.services import studies

    call_command("migrate", verbosity=0)
    project, rng = first_project(), Random(0)
    project.memberships.create(user=User.objects.create(username="timer", is_staff=True), role=Role.OWNER)
    words = [f"word{a}{b}" for a, b in product("abcdefghij", repeat=2)]
    with Path(sys.argv[1], "words.txt").open("w") as file:
        print(len(words), 10, file=file)
        file.writelines(f"{word} {' '.join(str(rng.random()) for _ in range(10))}\n" for word in words)
    call_command("space", "import", "words", file.name)

    stimulus_set = project.stimulus_sets.create(name=SLUG, factors=["verb", "object"])
    Stimulus.objects.bulk_create(
        Stimulus(
            stimulus_set=stimulus_set,
            item=str(item),
            condition=f"{verb}/{noun}",
            text=" ".join(rng.sample(words[:30], 7)),
            text2=" ".join(rng.sample(words[:30], 7)),
            extra={"verb": verb, "object": noun},
        )
        for item, verb, noun in product(range(ITEMS), "ab", "xy")
    )
    design = Design(Layout.POOL, RATINGS_A_STIMULUS, TRIALS)
    study = studies.create_study(
        project=project, slug=SLUG, task=Task.SIMILARITY, stimulus_set=stimulus_set, design=design
    )
    studies.launch(study)
    typical = {
        each.pk: 3 + ("b" in each.condition) + 0.5 * ("y" in each.condition) + rng.gauss(0, 0.7)
        for each in stimulus_set.stimuli.all()
    }
    with transaction.atomic():
        people = Participant.objects.bulk_create(
            Participant(
                study=study,
                study_list=own,
                stored_trials=own.stored_trials,
                simulated=True,
                finished_at=timezone.now(),
                place=place,
            )
            for place, own in enumerate(study.lists.all())
        )
        rows = (
            (study.pk, person.pk, position, "rating", pk, value, rng.randrange(800, 5000))
            for person in people
            for bias in [rng.gauss(0, 0.5)]
            for position, ([pk], *_) in enumerate(person.stored_trials)
            for value in [min(max(round(typical[pk] + bias + rng.gauss(0, 1)), 1), 7)]
        )
        fields = ("study", "participant", "position", "question", "stimulus", "value", "rt_ms")
        insert_rows(Rating, fields, rows)
    print(f"{study.ratings.count():,} ratings by {len(people):,} participants")


def compute():
    from django.core.management import call_command

    from composes_web.jobs.runner import run_here
    from evaluation.services import human_results, publications
    from judgments.models import Study

    study = Study.objects.get(slug=SLUG)
    call_command("evaluate", SLUG, space="words", model=["additive", "multiplicative", "overlap"])
    if job := human_results.current(study).job:
        run_here(job)
    publications.publish_results(run=study.runs.first())
    publications.release_data(study=study, licence="CC0-1.0", citation="Simulated ratings.")
    call_command("analyse", SLUG, formula="rating ~ verb * object + (1 | participant) + (1 | item)")


def visitor():
    from django.contrib.auth.models import User
    from django.test import Client

    from judgments.models import Study

    client, study = Client(headers={"host": "localhost"}), Study.objects.get(slug=SLUG)
    client.force_login(User.objects.get(username="timer"))
    return client, {
        "study": study.get_absolute_url(),
        "set": study.stimulus_set.get_absolute_url(),
        "participant": f"/admin/participants/{study.participants.first().pk}/",
        "run": study.runs.only("study").first().get_absolute_url(),
        "published": study.publications.filter(kind="results").first().get_absolute_url(),
        "release": study.publications.filter(kind="data").first().get_absolute_url(),
    }


def pages():
    client, places = visitor()
    for path in PAGES:
        wall, cpu = [], []
        for _ in range(1 + REPEATS):
            start, spent = time.perf_counter(), time.process_time()
            assert client.get(path.format(**places)).status_code == 200, path
            wall.append(1000 * (time.perf_counter() - start))
            cpu.append(1000 * (time.process_time() - spent))
        figures = (f"{statistics.median(each[1:]):4.0f} ms (first {each[0]:5.0f})" for each in (wall, cpu))
        print(f"{path:32}", "wall {}, CPU {}".format(*figures), flush=True)


def export(path):
    client, places = visitor()
    start = time.process_time()
    size = sum(map(len, client.get(path.format(**places)).streaming_content)) / 1e6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"{path} {size:4.0f} MB in {time.process_time() - start:3.0f} CPU s, peak memory {peak:4.0f} MB")


def exports(*paths):
    """Each in a process of its own, whose peak is then that export's."""
    for path in paths or EXPORTS:
        subprocess.run([sys.executable, "-m", __spec__.name, sys.argv[1], "export", path], check=True)


if __name__ == "__main__":
    os.environ |= {"COMPOSES_HOME": sys.argv[1], "DJANGO_SETTINGS_MODULE": "composes_web.settings"}
    import django

    django.setup()
    steps = {step.__name__: step for step in (fill, compute, pages, export, exports)}
    steps[sys.argv[2]](*sys.argv[3:])
