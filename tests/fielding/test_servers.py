"""Real server processes, on both databases."""

import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import requests

from tests.support.site import free_port, wait_until

STIMULI = "item,condition,text\n" + "".join(f"{i},{c},Sentence {i} {c}\n" for i in range(4) for c in "abcd")


def create(site):
    (site.folder / "stimuli.csv").write_text(STIMULI)
    site.run("study", "create", "pilot", "--task", "plausibility", "--stimuli", "stimuli.csv", "--places", 40)


@pytest.fixture
def public_url(any_site):
    port, log = free_port(), any_site.folder / "public.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*any_site.command, "public", "--port", str(port)], env=any_site.env, stdout=output
        )
    yield lambda: wait_until(lambda: "Ctrl-C" in log.read_text()) and f"http://127.0.0.1:{port}"
    process.terminate()
    process.wait(30)


def test_two_server_processes_share_out_places_and_a_kill_loses_nothing(any_site, public_url):
    create(any_site)
    any_site.run("study", "launch", "pilot")
    urls = [any_site.serve("--no-worker").url, public_url()]

    def take_part(number):
        here, there = (f"{urls[(number + turn) % 2]}/s/pilot/" for turn in (0, 1))
        start = requests.post(f"{here}start/?pid=p{number}", json={"consent": True})
        if start.status_code == 409:
            return None
        headers = {"Authorization": f"Bearer {start.json()['token']}"}
        answers = [{"ratings": [{"position": position, "value": 5}]} for position in range(4)]
        replies = [
            requests.post(f"{url}ratings/", json=body, headers=headers)
            for url, body in zip([here, there] * 2, answers, strict=True)
        ]
        assert [reply.json()["next"] for reply in replies] == [1, 2, 3, 4]
        return headers

    with ThreadPoolExecutor(44) as pool:
        people = list(pool.map(take_part, range(44)))
    assert people.count(None) == 4
    assert requests.post(
        f"{urls[1]}/s/pilot/ratings/",
        data=iter([b'{"ratings"', b": []}"]),
        headers=next(filter(None, people)),
    ).json() == {"next": 4}
    assert requests.post(f"{urls[1]}/s/pilot/ratings/", json={"ratings": []}).status_code == 401
    hidden = ("/admin/login/", "/", "/static/css/site.css", "/s/%2e%2e/admin/login/")
    assert [requests.get(urls[1] + path).status_code for path in ("/s/pilot/", *hidden)] == [200] + [404] * 4

    server = psutil.Process(any_site.process.pid)
    for process in [server, *server.children(recursive=True)]:
        process.kill()
    rows = json.loads(any_site.run("study", "export", "pilot", "--format", "json").stdout)
    assert Counter(row["list"] for row in rows) == dict.fromkeys((1, 2, 3, 4), 40)


def test_simulate_runs_a_marked_copy_and_leaves_the_study_alone(site):
    create(site)

    said = site.run("simulate", "pilot", "--participants", 6).stdout

    rows = json.loads(site.run("study", "export", "pilot-simulated", "--format", "json").stdout)
    assert "6 simulated participants finished, 24 ratings acknowledged, 24 stored, 0 failed" in said
    assert {(row["simulated"], row["included"]) for row in rows} == {(True, True)}
    assert json.loads(site.run("study", "export", "pilot", "--format", "json").stdout) == []
