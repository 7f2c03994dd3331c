"""A real server and a real Chromium, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from playwright.sync_api import Browser, BrowserContext, Page, Playwright

NICEAI = (sys.executable, "-m", "niceai.cli")
_QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
)
# Streamlit's page says "notRunning" until the server has begun a run that it asked for. These bytes
# are the protobuf tags of `BackMsg.rerun_script` and `ForwardMsg.script_finished`.
_WATCH_RUNS = """{
    const RERUN = 0x5a, FINISHED = 0x30, CUT_SHORT = 2, LONGEST_MS = 5000;
    const heard = ({ data }) => {
        const [tag, status] = new Uint8Array(data).slice(-2);
        if (tag === FINISHED && status !== CUT_SHORT && status < 4) window.runAwaitedUntil = 0;
    };
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        if (message[0] === RERUN) {
            window.runAwaitedUntil = performance.now() + LONGEST_MS;
            this.addEventListener("message", heard);
        }
        send.call(this, message);
    };
    // A widget asks for its run a drawing and a timer after the key or the click.
    const turn = () => new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
    window.inputsAwaited = 0;
    for (const input of ["keydown", "click"]) {
        addEventListener(input, async () => {
            window.inputsAwaited++;
            await turn().then(turn);
            window.inputsAwaited--;
        }, true);
    }
}"""


def chromium_path() -> str | None:
    names = (os.environ.get("NICEAI_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=chromium_path(), args=list(_QUIET))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Server:
    """`niceai serve` on loopback. It can be killed and started again on the same port."""

    def __init__(self, workspace: Path, *options: str, program: Sequence[str] = NICEAI) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        serve = ["--workspace", str(workspace), "serve", "--port", str(self.port), *options]
        self.command = [*program, *serve]
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115

    def start(self) -> Self:
        self.process = subprocess.Popen(self.command, stdout=self._log, stderr=self._log)
        while self.process.poll() is None:
            try:
                with socket.create_connection(("127.0.0.1", self.port), timeout=120) as probe:
                    probe.sendall(b"GET /login HTTP/1.0\r\n\r\n")
                    probe.recv(1)
                    return self
            except OSError:
                time.sleep(0.02)
        raise RuntimeError(f"The server stopped:\n{self.output}")

    def kill(self) -> None:
        """Without warning, as `kill -9` does."""
        self.process.kill()
        self.process.wait()

    @property
    def output(self) -> str:
        # Seeking would move the place at which the server writes, too.
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), size, 0).decode(errors="replace")

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()


def sign_in(page: Page, url: str, name: str, password: str) -> None:
    page.goto(f"{url}/login")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()


def watch_runs(context: BrowserContext) -> None:
    """Let `settle` wait also for a run that a busy server has not yet begun."""
    context.add_init_script(_WATCH_RUNS)


def settle(page: Page) -> None:
    """Wait until Streamlit has run the page and drawn all of it."""
    page.wait_for_function(
        """() => document.querySelector('[data-test-script-state="notRunning"] .niceai-study')
            && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]')
            && !window.inputsAwaited && !(performance.now() < window.runAwaitedUntil)""",
        polling="raf",
    )


def visit(page: Page, url: str) -> None:
    page.goto(url)
    settle(page)
