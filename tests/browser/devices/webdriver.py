"""Debian's Firefox and WebKit, which Playwright cannot drive, behind one thin driver.

Both take W3C WebDriver's commands: WebKit over HTTP, Firefox over its own Marionette socket.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil

from benchmarks.harness import free_port

PATIENCE = 120
ENTER, PAGE_DOWN = "\ue006", "\ue00f"
_FIREFOX_PREFERENCES = {
    # With no names looked up and no proxy, it can reach only the tests' own 127.0.0.1.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.unified": False,
    # Spare processes cost seconds to start.
    "dom.ipc.processPrelaunch.enabled": False,
}
_PATHS = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "PerformActions": "actions",
    "SetWindowRect": "window/rect",
}
# The components are in shadow roots, which a selector does not enter.
_EVERY = """const every = (selector, root = document) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll("div")].filter(e => e.shadowRoot)
        .flatMap(e => every(selector, e.shadowRoot)),
];
const visible = selector => every(selector).filter(e => e.getClientRects().length);"""
_MIDDLE = """!document.querySelector(`[data-testid="stSkeleton"], [data-stale="true"],
        [data-test-script-state]:not([data-test-script-state="notRunning"])`)
    && document.fonts.status === "loaded"
    && !document.getAnimations().some(each => each.playState === "running")
    && visible(args[0]).filter(e => e.textContent.includes(args[1]))
        .map(e => e.getBoundingClientRect()).map(r => [r.x + r.width / 2, r.y + r.height / 2])[0]"""
_WORDS = "[document.body, ...every('.room, .screen, .talk')].map(e => e.innerText)"
_NOTE_ERRORS = """
    window.errors = [],
    addEventListener("error", event => window.errors.push(event.message)),
    addEventListener("unhandledrejection", event => window.errors.push(String(event.reason)))"""


def until(ask, what):
    """The first true answer."""
    deadline = time.monotonic() + PATIENCE
    while not (answer := ask()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.1)
    return answer


class Window:
    def __init__(self, send):
        self.send = send
        send("SetWindowRect", {"width": 1366, "height": 768})

    def open(self, url):
        self.send("Navigate", {"url": url})
        self.run(_NOTE_ERRORS)

    def leave(self):
        """The errors that the page's scripts raised."""
        errors = self.run("window.errors ?? []")
        self.open("about:blank")
        return errors

    def run(self, expression, *args):
        """JavaScript, which has `every(selector)`, `visible(selector)` and `args`."""
        script = f"{_EVERY} const args = [...arguments]; return ({expression});"
        return self.send("ExecuteScript", {"script": script, "args": args})

    def wait(self, expression, *args):
        try:
            return until(lambda: self.run(expression, *args), f"{expression} with {args}")
        except AssertionError as fault:
            fault.add_note(f"The page says: {self.run(_WORDS)}")
            raise

    def shows(self, selector, pattern=""):
        self.wait(
            "visible(args[0]).some(e => RegExp(args[1]).test(e.textContent))", selector, pattern
        )

    def type(self, keys):
        presses = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send(
            "PerformActions", {"actions": [{"type": "key", "id": "keys", "actions": presses}]}
        )

    def click(self, selector, words=""):
        """Once the page is drawn and it has stopped moving."""
        places = [None]

        def still():
            places.append(self.run(_MIDDLE, selector, words))
            return places[-1] == places[-2] and places[-1]

        self.drag(until(still, f"{selector} with {words!r}"))

    def drag(self, *points):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, *rest, up]}
        self.send("PerformActions", {"actions": [mouse]})


@contextmanager
def _running(command, home, variables, **options):
    """A program with a home of its own. Its children end with it."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", **variables}
    with (home / f"{command[0]}.log").open("w") as log:
        process = psutil.Popen(command, env=environment, **{"stdout": log, "stderr": log} | options)
    try:
        yield process
    finally:
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                each.terminate()
        process.wait()


def _connect(port):
    def connected():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)

    return until(connected, "the browser to start")


@contextmanager
def firefox(home):
    port = free_port()
    preferences = _FIREFOX_PREFERENCES | {"marionette.port": port}
    (home / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    )
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", str(home)]
    # The first lets `services.settings.server` take effect.
    variables = {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"}
    with _running(command, home, variables), _connect(port) as link, link.makefile("rb") as replies:

        def receive():
            length = b""
            while (digit := replies.read(1)).isdigit():
                length += digit
            return json.loads(replies.read(int(length)))

        def send(name, parameters):
            message = json.dumps([0, 1, f"WebDriver:{name}", parameters])
            link.sendall(f"{len(message)}:{message}".encode())
            _, _, error, result = receive()
            assert not error, error
            return (result or {}).get("value")

        receive()  # Its greeting.
        send("NewSession", {})
        yield Window(send)


@contextmanager
def webkit(home):
    """Its automated sessions keep nothing, and it has no updates or telemetry to switch off."""
    port = free_port()
    with ExitStack() as stack:
        screen = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
        display = stack.enter_context(_running(screen, home, {}, stdout=subprocess.PIPE, text=True))
        variables = {
            "DISPLAY": f":{display.stdout.readline().strip()}",
            "NO_AT_BRIDGE": "1",
            # With no graphics card, compositing costs several times the processor time.
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
        }
        stack.enter_context(_running(["WebKitWebDriver", f"--port={port}"], home, variables))
        _connect(port).close()
        client = stack.enter_context(httpx.Client(timeout=PATIENCE, trust_env=False))
        sessions = f"http://127.0.0.1:{port}/session"

        def value(reply):
            assert reply.is_success, reply.text
            return reply.json()["value"]

        session = value(client.post(sessions, json={"capabilities": {}}))["sessionId"]

        def send(name, parameters):
            return value(client.post(f"{sessions}/{session}/{_PATHS[name]}", json=parameters))

        yield Window(send)
