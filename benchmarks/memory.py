"""The most memory that a command holds, on Linux."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path


def peak_mb(command: Sequence[str], typed: str = "") -> float:
    """The child's own peak: `ru_maxrss` would count this process, which it was forked from."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert process.stdin
    with process.stdin:
        process.stdin.write(typed.encode())
    peak = 0.0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2]
        peak = float(status.split()[0]) / 1000 if status else peak
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak
