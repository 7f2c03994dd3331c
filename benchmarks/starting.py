"""From a start to the sign-in page, beside Label Studio.

    python -m benchmarks.starting WORKSPACE PORT COMMAND...

COMMAND starts Label Studio on 127.0.0.1:PORT, set up as `benchmarks/label_studio.py` says. The two
start in turns, and each one's first start, which may build its database, is not counted.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import httpx

from benchmarks import harness

STARTS = 4


def seconds_until(url: str, command: Sequence[str]) -> float:
    start = time.perf_counter()
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
        httpx.Client(trust_env=False, timeout=120) as client,
    ):
        try:
            while server.poll() is None:
                try:
                    client.get(url).raise_for_status()
                    return time.perf_counter() - start
                except httpx.ConnectError:
                    time.sleep(0.02)
        finally:
            server.kill()
    raise SystemExit(f"This stopped before it answered: {' '.join(command)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("port", type=int)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    ours = harness.Server(options.workspace)
    turns = [
        (
            seconds_until(f"{ours.url}/login", ours.command),
            seconds_until(f"http://127.0.0.1:{options.port}/user/login/", options.command),
        )
        for _ in range(STARTS)
    ]
    niceai, peer = map(statistics.median, zip(*turns[1:], strict=True))
    print(f"niceAI {niceai:.2f} s, Label Studio {peer:.2f} s: {peer / niceai:.1f} times sooner")


if __name__ == "__main__":
    main()
