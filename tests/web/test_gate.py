"""The gate of a real server, started both ways that users start it."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks import harness
from niceai.errors import UserError
from niceai.study.workspace import open_study
from niceai.web import server
from niceai.web.address import Address
from niceai.web.navigation import SCREENS
from tests.builders import PASSWORD, add_user
from tests.needs import ROOT


@pytest.fixture(scope="module", params=["niceai serve", "streamlit run"])
def running(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    add_user(open_study(folder), "reader-1")
    running = harness.Server(folder)
    if request.param == "streamlit run":
        run = ["-m", "streamlit", "run", str(ROOT / "app.py"), f"--server.port={running.port}"]
        running.command = ["env", "-C", os.sep, f"NICEAI_WORKSPACE={folder}", sys.executable, *run]
    with running:
        yield running


@pytest.fixture
def client(running):
    with httpx.Client(base_url=running.url, trust_env=False) as client:
        yield client


def sign_in(client, **headers):
    return client.post("/login", data={"name": "reader-1", "password": PASSWORD}, headers=headers)


def open_socket(running, client, origin):
    cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
    url = f"ws://127.0.0.1:{running.port}/_stcore/stream"
    return connect(url, origin=origin, additional_headers={"Cookie": cookie}, proxy=None)


def test_nothing_is_served_before_sign_in(client):
    for screen in SCREENS:
        answer = client.get(f"/{screen.name}", headers={"accept": "text/html"})
        assert (answer.status_code, answer.headers["location"]) == (303, "/login")
    for path in ("/media/a.jpg", "/backups/a.zip", "/_stcore/metrics", "/_stcore/upload_file/a/b"):
        assert client.get(path).status_code == 401


def test_the_cookie_is_out_of_reach_of_scripts_and_other_sites(client):
    cookie = sign_in(client).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=strict" in cookie
    page = client.get("/")
    assert page.status_code == 200
    assert page.headers["content-security-policy"].startswith("default-src 'self'")


def test_signing_out_ends_the_session_on_the_server(client):
    sign_in(client)
    kept = dict(client.cookies)
    client.get("/logout")
    client.cookies = kept
    assert client.get("/").status_code == 401


def test_foreign_hosts_and_origins_are_refused(client):
    assert sign_in(client, origin="http://other.invalid").status_code == 403
    assert sign_in(client, origin="http://127.0.0.1:1").status_code == 403
    assert sign_in(client, host="other.invalid").status_code == 400


def test_the_socket_needs_a_session_and_our_origin(running, client):
    with pytest.raises(InvalidStatus):
        open_socket(running, client, running.url)
    sign_in(client)
    with pytest.raises(InvalidStatus):
        open_socket(running, client, "http://other.invalid")
    with open_socket(running, client, running.url) as opened:
        assert opened.response.status_code == 101


def test_a_name_stays_text_on_the_form(client):
    answer = client.post("/login", data={"name": '"><b>x', "password": "wrong"})
    assert answer.status_code == 400
    assert "<b>x" not in answer.text


@pytest.mark.skipif(sys.platform != "linux", reason="reads the kernel's table of sockets")
def test_it_listens_on_loopback_alone(running):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    ours = [row[1] for row in rows if row[1].endswith(f":{running.port:04X}") and row[3] == "0A"]
    assert ours == [f"0100007F:{running.port:04X}"]


@pytest.mark.parametrize(
    "options",
    [
        {"host": "0.0.0.0"},
        {"host": "0.0.0.0", "url": "https://ward.invalid"},
        {"host": "0.0.0.0", "proxy": "127.0.0.1"},
        {"url": "http://ward.invalid", "proxy": "127.0.0.1"},
    ],
)
def test_a_network_needs_an_https_address_and_a_certificate_or_proxy(tmp_path, options):
    with pytest.raises(UserError, match="https://"):
        server.serve(tmp_path, **options)


@pytest.mark.parametrize(
    ("host", "interface", "admitted"),
    [
        ("localhost:8501", "127.0.0.1", True),
        ("[::1]:8501", "::1", True),
        ("localhost:8501", "192.0.2.1", False),
        ("localhost.other.invalid", "127.0.0.1", False),
        ("", "127.0.0.1", False),
    ],
)
def test_without_a_stated_address_only_this_machine_is_admitted(host, interface, admitted):
    assert Address().admits(host, interface) is admitted


def test_a_busy_port_gets_one_clear_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = str(busy.getsockname()[1])
        command = [*harness.NICEAI, "--workspace", tmp_path, "serve", "--port", port]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: Cannot listen on 127.0.0.1, port {port}")
