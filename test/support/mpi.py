"""Builds and launches MPI programs, on shared memory and loopback only."""

import shlex
from pathlib import Path
from typing import Any, Sequence

import harness
from harness import Arg

LIBRARIES = ("openmpi", "mpich")
# MPICH 5, with the standard ABI.
STANDARD_ABI = "standard-abi"
PKG_CONFIG_NAMES = {"openmpi": "ompi-c", "mpich": "mpich"}
ADAPTER = harness.LIBDIR / "libucsprof-mpi.so"


def get_flags(library: str) -> list[str]:
    if library == STANDARD_ABI:
        # MPICH 5.0 reads past the end of a buffer when it creates a communicator.
        harness.require_plain_build()
        prefix = harness.require_conda("mpich")
        flags = ["-DMPI_ABI", "-isystem", f"{prefix}/include"]
        return [*flags, f"{prefix}/lib/libmpi_abi.so", f"-Wl,-rpath,{prefix}/lib"]
    found = harness.execute(
        "pkg-config", "--cflags", "--libs", PKG_CONFIG_NAMES[library], status=None
    )
    harness.require(f"the headers of {library}", found.returncode == 0)
    # GCC takes MPICH's MPI_STATUSES_IGNORE for an array without elements.
    is_gcc = "clang" not in harness.CONFIG["cc"]
    return shlex.split(found.stdout) + (["-Wno-stringop-overflow"] if is_gcc else [])


def build(library: str, source: Arg, flags: Sequence[Arg] = (), **options: Any) -> Path:
    """A C program, by default without libucsprof. The libraries are not built for TSan."""
    harness.require_no_emulator()
    harness.require_configuration("no ThreadSanitizer", "thread" not in harness.SANITIZERS)
    options.setdefault("link", None)
    return harness.build(str(source), flags=["-g", *get_flags(library), *flags], **options)


def get_launcher(library: str, rank_count: int) -> list[Arg]:
    if library == "openmpi":
        return [*harness.get_mpirun_command(rank_count), "--mca", "osc", "sm,pt2pt"]
    options = f"-n {rank_count} -launcher fork -iface lo -genv UCX_TLS self,sm"
    # UCX's memory hooks patch the functions that ASan intercepts.
    options += " -genv UCX_MEM_EVENTS no -genv UCX_MEM_MMAP_HOOK_MODE none"
    if library == STANDARD_ABI:
        options += " -genv MPIR_CVAR_CH4_NETMOD ucx"
        return [harness.require_conda("mpich") / "bin/mpiexec.hydra", *options.split()]
    return [harness.require_program("mpirun.mpich"), *options.split()]


def get_command(library: str, rank_count: int, *command: Arg) -> list[Arg]:
    """Runs `command` under the adapter. Each rank writes RANK.prof in the working directory."""
    harness.require_feature("tools")
    # The MPI libraries do not free everything at exit.
    checks = "ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0"
    run: list[Arg] = [harness.PROFILE_CTL, "run", "--mpi", "-o", "%r.prof", "--"]
    return [*get_launcher(library, rank_count), "env", checks, *run, *command]


def record(
    workspace: harness.Workspace, library: str, rank_count: int, *command: Arg, **settings: Any
) -> harness.RunResult:
    """Runs a job. The result's profile is the workspace's directory."""
    result = workspace.run_program(
        *get_command(library, rank_count, *command), file=None, **settings
    )
    assert "ucsprof:" not in result.stderr
    (workspace.directory / "data.bin").unlink(missing_ok=True)
    return result
