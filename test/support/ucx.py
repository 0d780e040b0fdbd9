"""The real UCX, as the peer whose files, statistics and speed we compare with."""

from pathlib import Path
from typing import NamedTuple, Optional

import harness
import pytest

EVENT_BYTES = 24


class Installation(NamedTuple):
    version: str
    flags: list[str]
    reader: Path


def require_system_ucx() -> Installation:
    harness.require_file("libucx-dev", "/usr/include/ucs/profile/profile_on.h")
    version = harness.execute("pkg-config", "--modversion", "ucx").stdout.strip()
    return Installation(version, ["-lucs"], harness.require_program("ucx_read_profile"))


def require_conda_ucx() -> Installation:
    prefix = harness.require_conda("ucx")
    version = next(prefix.glob("conda-meta/ucx-*.json")).name.split("-")[1]
    flags = ["-isystem", f"{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    return Installation(version, [*flags, "-lucs"], prefix / "bin/ucx_read_profile")


def require_newest_ucx() -> Installation:
    try:
        return require_conda_ucx()
    except (pytest.skip.Exception, harness.MissingRequirement):
        return require_system_ucx()


def make_env(
    mode: Optional[str] = None, file: harness.Arg = "ucx.prof", log_size: harness.Arg = "4m"
) -> dict[str, harness.Arg]:
    """The variables for a program that links UCX. With a mode, its profiler records."""
    # Its memory hooks are slow to start, it leaks, and it warns on stdout of threads left at exit.
    env: dict[str, harness.Arg] = {"UCX_MEM_EVENTS": "no", "UCX_LOG_LEVEL": "error"}
    env["ASAN_OPTIONS"] = "detect_leaks=0"
    if mode:
        env.update(UCX_PROFILE_MODE=mode, UCX_PROFILE_FILE=file, UCX_PROFILE_LOG_SIZE=log_size)
    return env
