"""What the tests of the exports share: their profiles, and running an export."""

import gzip
import json
import struct
from pathlib import Path

import harness
import pages
import ucx
from harness import Arg

# The names that the program records, after invalid UTF-8 is replaced.
SPECIAL_NAMES = ['q"uote\\', "new\nline", "semi;colon", "bad\ufffd", "try 2"]
UCX_ROUNDS = 5
# What the case "integers" records.
EXTREME_INTEGERS = {
    "arg_uint64": 2**64 - 1,
    "arg_int64": -(2**63),
    "arg_odd": 2**53 + 1,
    "arg_uint32": 2**32 - 1,
    "arg_int8": -128,
    "array_uint64": 2**64 - 2,
    "counter_uint64": 2**64 - 1,
    "counter_int64": 1 - 2**63,
    "counter_odd": 2**53 + 1,
}


class Exporter(harness.Workspace):
    """The `exporter` fixture: records sample profiles, and exports them in `format`."""

    def __init__(self, export_format: str) -> None:
        super().__init__()
        self.format = export_format
        self.outer_ns = 0.0

    def record_all_kinds(self, **settings: Arg) -> Path:
        """Also sets `outer_ns`, an upper bound on the duration of the scope "outer"."""
        options: dict = {"mode": "log,accum", **settings}
        result = self.run_program(harness.build("exports/all_kinds.c"), **options)
        self.outer_ns = int(result.stdout) * 1.01
        return result.profile

    def record_edge_case(self, case: str, count: int = 0, **settings: Arg) -> Path:
        options: dict = {"status": -9 if case == "die" else 0, **settings}
        return self.record(harness.build("exports/edge_cases.c"), case, count, **options)

    def unpack_coarse_profile(self) -> Path:
        """2,000 steps under release 0.1.1's fast clock, whose log has many equal times."""
        path = self.directory / "coarse.prof"
        path.write_bytes(
            gzip.decompress((harness.PROGRAMS / "exports/coarse.prof.gz").read_bytes())
        )
        return path

    def record_with_ucx(self, mode: str = "log") -> Path:
        """A file from the real UCX: see ucx_writer.c."""
        program = harness.build("ucx_writer.c", flags=ucx.require_system_ucx().flags, link=None)
        self.run_program(program, UCX_ROUNDS, env=ucx.make_env(mode))
        return self.directory / "ucx.prof"

    def record_same_ids_on_two_hosts(self) -> list[Path]:
        """Two files with one pid, in which all four threads have that for their tid.

        They are UCX's, which have no checksums and can be edited.
        """
        data = bytearray(self.record_with_ucx().read_bytes())
        harness.require("a UCX that writes format 2", data[:4] == struct.pack("=I", 2))
        pid, _, locations, threads = struct.unpack_from("=4I", data, 2116)
        offset = 2140 + 165 * locations
        for _ in range(threads):
            struct.pack_into("=I", data, offset, pid)
            offset += 28 + 16 * locations + 24 * struct.unpack_from("=Q", data, offset + 20)[0]
        paths = [self.directory / "alpha.prof", self.directory / "beta.prof"]
        for path in paths:
            struct.pack_into("64s", data, 2052, path.stem.encode())
            path.write_bytes(data)
        return paths

    def write(self, *args: Arg) -> Path:
        """Exports with these options and files."""
        if self.format in ("perfetto", "pprof"):
            harness.require_feature("protobuf-c")
        harness.run_profile_dump(f"--export={self.format}", "-o", self.directory / "export", *args)
        return self.directory / "export"

    def assert_refused(self, reason: str, *args: Arg) -> None:
        if self.format in ("perfetto", "pprof"):
            harness.require_feature("protobuf-c")
        result = harness.run_profile_dump(
            f"--export={self.format}", "-o", self.directory / "export", *args, status=1
        )
        assert reason in result.stderr
        assert list(self.directory.glob("*export*")) == []


def read_logged_scopes(*args: Arg) -> list[harness.Row]:
    """The ends of scopes and phases in the log view."""
    rows = harness.read_view(args[0], "log", *args[1:])
    return [row for row in rows if row["kind"] in ("scope_end", "phase_end")]


def export_as_text(workspace: harness.Workspace, name: str, *args: Arg, status: int = 0) -> str:
    """The decompressed contents of all files of the export."""
    if name in ("perfetto", "pprof"):
        harness.require_feature("protobuf-c")
    output = workspace.directory / "export"
    harness.run_profile_dump(f"--export={name}", "-o", output, *args, status=status)
    if name == "html":
        return json.dumps(pages.read_data(output))
    contents = b"".join(path.read_bytes() for path in workspace.directory.glob("export*"))
    return (gzip.decompress(contents) if name == "pprof" else contents).decode(errors="replace")
