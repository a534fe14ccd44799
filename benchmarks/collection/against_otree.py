"""Server CPU for each stored rating, one a request, beside oTree's live page.

python benchmarks/collection/against_otree.py PATH/TO/otree-venv
"""

import asyncio
import html
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

import aiohttp
from harness import cpu_seconds, free_port, fresh_site, kill, wait_for

PARTICIPANTS, TRIALS, ROUNDS = 50, 51, 3  # The first trial warms up.
TIMED = PARTICIPANTS * (TRIALS - 1)

OTREE_PROJECT = {
    "settings.py": """
SESSION_CONFIGS = [dict(name="rate", app_sequence=["rate"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
LANGUAGE_CODE, SECRET_KEY = "en", "benchmark"
""",
    "rate/__init__.py": """
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "rate", None, 1

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    pass

class Player(BasePlayer):
    pass

class Rating(ExtraModel):
    player = models.Link(Player)
    position = models.IntegerField()
    value = models.IntegerField()
    rt_ms = models.IntegerField()

def creating_session(subsession):
    subsession.set_group_matrix([[player] for player in subsession.get_players()])

class Rate(Page):
    @staticmethod
    def live_method(player, data):
        Rating.create(player=player, **data)
        return {player.id_in_group: {"next": data["position"] + 1}}

page_sequence = [Rate]
""",
    "rate/Rate.html": "{{ block content }}Rate{{ endblock }}",
    "_static/empty.css": "",
}

Figures = tuple[float, float, float]  # CPU ms a rating, ratings a second, p95 ms


def _figures(marks: list[tuple[float, float]], waits: list[float]) -> Figures:
    (cpu, clock), (cpu_after, clock_after) = marks
    return 1000 * (cpu_after - cpu) / TIMED, TIMED / (clock_after - clock), 1000 * quantiles(waits, n=20)[-1]


def composes() -> Figures:
    with fresh_site() as site:
        site.launch(trials=TRIALS, places=PARTICIPANTS)
        server, marks = site.serve(), []
        while _busy(server.pid):  # The worker is still starting.
            pass

        def mark() -> None:
            marks.append((cpu_seconds(server.pid), time.perf_counter()))

        report = site.crowd(PARTICIPANTS, on_joined=mark, on_rated=mark).run()
        assert len(site.stored()) == PARTICIPANTS * TRIALS and not report.errors
        return _figures(marks, report.seconds)


def _busy(pid: int) -> bool:
    before = cpu_seconds(pid)
    time.sleep(0.5)
    return cpu_seconds(pid) - before > 0.03


async def _drive_otree(url: str, pid: int) -> Figures:
    waits = []

    async def rate(socket: aiohttp.ClientWebSocketResponse, positions: range) -> None:
        for position in positions:
            began = time.perf_counter()
            await socket.send_json({"position": position, "value": 4, "rt_ms": 2000})
            assert (await socket.receive_json())["otree_success"]
            waits.append(time.perf_counter() - began)

    async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as http:
        made = await http.post(
            "/api/sessions", json={"session_config_name": "rate", "num_participants": PARTICIPANTS}
        )
        listing = await http.post(f"/api/get_session/{(await made.json(content_type=None))['code']}", json={})
        sockets = []
        for participant in (await listing.json(content_type=None))["participants"]:
            page = await (await http.get(f"/InitializeParticipant/{participant['code']}")).text()
            address = re.findall(r'id="otree-live" data-socket-url="([^"]+)"', page)[0]
            sockets.append(await http.ws_connect(html.unescape(address)))
            await rate(sockets[-1], range(1))
        waits.clear()
        marks = [(cpu_seconds(pid), time.perf_counter())]
        await asyncio.gather(*(rate(socket, range(1, TRIALS)) for socket in sockets))
        marks.append((cpu_seconds(pid), time.perf_counter()))
        await asyncio.gather(*(socket.close() for socket in sockets))
    return _figures(marks, waits)


def otree(environment: Path) -> Figures:
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        for path, text in OTREE_PROJECT.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
        server = subprocess.Popen(
            ["otree", "prodserver", f"127.0.0.1:{port}"],
            cwd=folder,
            env={"PATH": f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}", "OTREE_PRODUCTION": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            wait_for(port)
            while _busy(server.pid):
                pass
            figures = asyncio.run(_drive_otree(f"http://127.0.0.1:{port}", server.pid))
        finally:
            kill(server)
        with closing(sqlite3.connect(folder / "db.sqlite3")) as database:
            assert database.execute("SELECT count(*) FROM rate_rating").fetchone() == (PARTICIPANTS * TRIALS,)
        return figures


def main() -> None:
    ratios = []
    for _ in range(ROUNDS):
        both = {"oTree": otree(Path(sys.argv[1])), "COMPOSES": composes()}
        for name, (cpu, rate, slow) in both.items():
            print(
                f"{name:9}{cpu:6.2f} CPU ms a rating{rate:8,.0f} ratings/s   p95 {slow:5.0f} ms", flush=True
            )
        ratios.append(both["oTree"][0] / both["COMPOSES"][0])
    print(f"CPU, oTree / COMPOSES: median {median(ratios):.1f}, from {min(ratios):.1f} to {max(ratios):.1f}")


if __name__ == "__main__":
    main()
