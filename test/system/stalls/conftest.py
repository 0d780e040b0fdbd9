"""Every `runner` here records with PROFILE_EXTRA=stalls, in a directory that any user can write."""

import harness
import pytest


@pytest.fixture
def extra() -> str:
    return "stalls"


@pytest.fixture(autouse=True)
def prepare_runner(runner):
    # Under an emulator, /proc describes the emulator's system calls and registers.
    harness.require_no_emulator()
    runner.directory.chmod(0o777)
