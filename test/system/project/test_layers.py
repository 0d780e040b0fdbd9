"""contrib/check_layers.py rejects each kind of include that goes against the declared order."""

import sys
from pathlib import Path

import harness
import pytest

CHECKER = (sys.executable, harness.SOURCE / "contrib/check_layers.py")
LAYERS = """
[api]
include/public
[shared uses api]
src/low
src/high/child
src/high
[left uses shared]
src/left
[right uses shared]  # a comment
src/right
[plugins uses api]
src/plugin
"""


@pytest.fixture
def top(workspace) -> Path:
    """A source tree with one empty header, a.h, in each layer."""
    for directory in ("contrib", *(word for word in LAYERS.split() if "/" in word)):
        (workspace.directory / directory).mkdir(parents=True, exist_ok=True)
        (workspace.directory / directory / "a.h").touch()
    (workspace.directory / "contrib/layers.txt").write_text(LAYERS)
    return workspace.directory


def check_include(top: Path, directory: str, header: str, status: int) -> str:
    (top / directory).mkdir(exist_ok=True)
    (top / directory / "user.c").write_text(f"#include <stdio.h>\n#  include {header}\n")
    return harness.execute(*CHECKER, "--top", top, status=status).stdout


@pytest.mark.parametrize(
    "directory, header",
    [
        ("src/low", '"a.h"'),
        ("src/high", '"low/a.h"'),
        ("src/high", '"child/a.h"'),
        ("src/right", '"high/child/a.h"'),
        ("src/right", "<public/a.h>"),
        ("src/plugin", "<public/a.h>"),
    ],
)
def test_a_lower_layer_is_allowed(top, directory, header):
    assert check_include(top, directory, header, status=0) == ""


@pytest.mark.parametrize(
    "directory, header",
    [
        pytest.param("src/low", '"high/a.h"', id="higher"),
        pytest.param("src/low", "<high/a.h>", id="angle brackets"),
        pytest.param("src/low", '"high/generated.h"', id="generated"),
        pytest.param("src/high/child", '"high/a.h"', id="parent"),
        pytest.param("src/high/child", '"../a.h"', id="relative"),
        pytest.param("src/right", '"left/a.h"', id="other stack"),
        pytest.param("src/plugin", '"low/a.h"', id="unused stack"),
        pytest.param("include/public", '"low/a.h"', id="public header"),
    ],
)
def test_any_other_layer_is_rejected(top, directory, header):
    output = check_include(top, directory, header, status=1)
    assert output.startswith(f"{directory}/user.c:2: {directory} may not include {header[1:-1]}")


def test_an_unlisted_directory_is_rejected(top):
    assert "src/new is not listed" in check_include(top, "src/new", '"low/a.h"', status=1)


def test_a_directory_listed_twice_cannot_permit_a_cycle(top):
    (top / "contrib/layers.txt").write_text("[all]\nsrc/low\nsrc/high\nsrc/low\n")
    result = harness.execute(*CHECKER, "--top", top, status=1)
    assert "layers.txt:4: expected src/low once" in result.stderr
