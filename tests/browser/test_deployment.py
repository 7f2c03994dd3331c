"""The two ways onto a network that docs/deployment.md gives, with its own nginx settings."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from benchmarks import harness
from benchmarks.reading_room import ReadingRoom
from niceai.store import queries
from niceai.study.actor import SYSTEM
from niceai.study.reading import assignments
from tests.builders import BOX, PASSWORD, add_case
from tests.needs import ROOT, skip_outside_ci


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        skip_outside_ci("openssl is not installed")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -days 1"
    files = ["-out", tmp_path / "cert.pem", "-keyout", tmp_path / "key.pem"]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    return tmp_path / "cert.pem", tmp_path / "key.pem"


def test_with_its_own_certificate(study, coordinator, certificate, open_page):
    server = harness.Server(study.folder)
    url = f"https://127.0.0.1:{server.port}"
    server.command += ["--url", url, "--certificate", certificate[0], "--key", certificate[1]]
    with server:
        page = open_page(url, ignore_https_errors=True)
        harness.sign_in(page, url, coordinator.name, PASSWORD)
        expect(page.get_by_role("heading", name="Welcome")).to_be_visible()
    assert [c["secure"] for c in page.context.cookies() if "niceai" in c["name"]] == [True]


def test_behind_nginx_under_a_sub_path(study, readers, certificate, open_page, tmp_path):
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        skip_outside_ci("nginx is not installed")
    add_case(study)
    assignments.assign(study, SYSTEM, "C", ["reader-1"])
    port = harness.free_port()
    url = f"https://127.0.0.1:{port}/niceai"
    server = harness.Server(study.folder, "--url", url, "--proxy", "127.0.0.1")
    documented = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (tmp_path / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ access_log off; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
          server {{ listen 127.0.0.1:{port} ssl;
            ssl_certificate {certificate[0]}; ssl_certificate_key {certificate[1]};
            {documented[1].replace(":8501", f":{server.port}")} }} }}"""
    )
    proxy = subprocess.Popen([nginx, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"])
    try:
        with server:
            page = open_page(url, ignore_https_errors=True)
            harness.sign_in(page, url, "reader-1", PASSWORD)
            room = ReadingRoom(page)
            room.grade((1, 5, 2, 4, 3, 3, 2, 2), BOX)
            room.wait_until_saved()
            with study.read() as session:
                assert list(queries.reads(session, [1])["surface_type2"]) == [5]
            page.get_by_role("link", name="Sign out").click()
            expect(page).to_have_url(f"{url}/login")
    finally:
        proxy.terminate()
        proxy.wait()
