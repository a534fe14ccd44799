import signal
import socket
import stat
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import psutil
import pytest

from tests.support.site import wait_until


def ended(processes):
    return all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in processes)


def test_first_run_is_private_and_ctrl_c_stops_everything(site, page):
    site.serve()
    family = psutil.Process(site.process.pid).children(recursive=True)

    assert stat.S_IMODE(site.home.stat().st_mode) == 0o700
    listening = {c.laddr.ip for p in family for c in p.net_connections() if c.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    with pytest.raises(HTTPError) as missing:
        urlopen(f"{site.url}/nothing-here/")
    assert b"DEBUG" not in missing.value.read()

    link = site.setup_link
    site.sign_up(page)
    assert page.url == f"{site.url}/admin/"
    assert page.goto(link).status == 404

    site.stop()
    assert site.process.returncode == 0
    wait_until(lambda: ended(family))
    assert "Traceback" not in site.output
    assert "/join/" not in site.serve().output


def test_nothing_outlives_a_killed_supervisor(site):
    site.serve()
    family = psutil.Process(site.process.pid).children(recursive=True)

    site.process.send_signal(signal.SIGKILL)

    assert len(family) >= 2
    wait_until(lambda: ended(family))


def test_a_busy_port_gets_one_clear_message(site):
    with socket.create_server(("127.0.0.1", site.port), reuse_port=sys.platform == "linux"):
        done = site.run("serve", "--port", site.port, check=False)

    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Cannot listen on 127.0.0.1:{site.port}")
    assert done.stderr.count("\n") == 1
