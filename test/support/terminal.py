"""Runs profile_dump on a pseudo-terminal."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
import unicodedata
from typing import Any, Optional

import harness


def start(*args: harness.Arg, columns: int = 80, **options: Any) -> tuple[Any, int]:
    """Returns the process, and the descriptor from which its screen is read."""
    harness.require_feature("tools")
    screen, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    env = {"TERM": "xterm", "PAGER": "", "NO_COLOR": "", **options.pop("env", {})}
    options = {"stdout": device, "stderr": device, "env": harness.make_environment(env), **options}
    process = subprocess.Popen([harness.PROFILE_DUMP, *map(str, args)], **options)
    os.close(device)
    return process, screen


def finish(process: Any, screen: int, status: Optional[int] = 0) -> str:
    """All that was written to the screen."""
    output = b""
    with open(screen, "rb", buffering=0) as stream:
        try:
            while block := stream.read(65536):
                output += block
        except OSError:  # how Linux says that the other side is closed
            pass
    assert process.wait(harness.TIMEOUT) == status, f"status {process.returncode}: {output!r}"
    return output.decode().replace("\r\n", "\n")


def run(*args: harness.Arg, status: int = 0, **options: Any) -> str:
    return finish(*start(*args, **options), status)


def get_width(line: str) -> int:
    marks = sum(bool(unicodedata.combining(each)) for each in line)
    return len(line) - marks + sum(unicodedata.east_asian_width(each) in "WF" for each in line)
