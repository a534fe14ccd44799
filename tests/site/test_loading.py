"""The web process stays small: a page that needs no model library loads none."""

import json

VISIT = """
import json, sys
import composes_web.wsgi
from django.contrib.auth.models import User
from django.test import Client
from composes_web.projects.services import first_project
from composes_web.tokens.services import issue

def visit(client, *paths):
    for path in paths:
        assert client.get(path).status_code == 200, path
    print(json.dumps(sorted(name for name in sys.modules if "." not in name)))

user = User.objects.create(username="ada", is_staff=True)
first_project().memberships.create(user=user, role=3)
client = Client(headers={"Authorization": f"Bearer {issue(user=user, name='test')}", "host": "localhost"})
client.force_login(user)
assert client.post("/s/pilot/start/?pid=a", {"consent": True}, "application/json").status_code == 200
tabs = "", "participants/", "recruiter/", "export/", "analysis/", "power/", "runs/new/"
pages = "", "stimuli/1/", "models/", "playground/", "score/", "pick/", "datasets/", "space/build/"
visit(client, "/s/pilot/", *(f"/admin/studies/1/{tab}" for tab in tabs), *(f"/admin/{at}" for at in pages))
visit(client, "/api/v1/models/", "/admin/space/1/", "/admin/space/1/word-scores/")
"""
NUMERIC = {"numpy", "pandas", "scipy"}
MODELS = {"sklearn", "statsmodels", "gensim", "onnxruntime", "tokenizers", "torch", "transformers", "spacy"}


def test_a_page_loads_only_the_libraries_that_it_computes_with(site):
    rows = (f"{item},{level},Sentence {item} {level}.\n" for item in range(4) for level in "ab")
    (site.folder / "stimuli.csv").write_text(f"item,condition,text\n{''.join(rows)}")
    site.run("study", "create", "pilot", "--task", "plausibility", "--stimuli", "stimuli.csv")
    site.run("study", "launch", "pilot")
    (site.folder / "vectors.txt").write_text("2 2\nred 1 0\napple 0 1\n")
    site.run("space", "import", "words", "vectors.txt")

    after_pages, after_vectors = map(
        json.loads, site.run("shell", "--no-imports", "-c", VISIT).stdout.splitlines()
    )

    assert not (NUMERIC | MODELS) & {*after_pages}
    assert not MODELS & {*after_vectors}
