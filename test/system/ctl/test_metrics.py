"""profile_ctl metrics, and GET metrics of serve, in the text format."""

import os
import pty
import stat
import struct
import time

import ctl
import harness
import pytest
from ctl import send_command, start_target
from prometheus import get_value, parse_text, require_program, select_samples
from serving import Server

DURATION = "ucsprof_duration_seconds"
CALLS = "ucsprof_calls_total"


def scrape(*args):
    return parse_text(ctl.run("metrics", *args).stdout)


def scrape_server(server, **headers):
    status, body = server.send_request("GET", "metrics", **headers)
    assert status == 200
    return parse_text(body.decode())


def get_cumulative_values(samples):
    return {
        (sample.name, *sample.labels.items()): sample.value
        for sample in samples
        if sample.name.endswith(("_bucket", "_sum", "_count", "_total"))
    }


def get_bounds(samples, **labels):
    return [float(s.labels["le"]) for s in select_samples(samples, f"{DURATION}_bucket", **labels)]


class TestValues:
    def test_every_family_agrees_with_the_profile(self, workspace):
        process = start_target(workspace, rank=3)
        for line in ("call 20 100 work", "request 5 200", "data 2 4096", "data 1 -7"):
            send_command(process, line)
        samples = scrape(process.pid)
        total = harness.find_row(harness.read_view(process.profile, "summary"), "work")["total_ns"]
        work = {"name": "work", "kind": "scope", "rank": "3", "profile": str(process.profile)}
        assert get_value(samples, f"{DURATION}_count", **work) == 20
        assert get_value(samples, f"{DURATION}_sum", **work) == pytest.approx(total / 1e9, rel=0.01)
        buckets = select_samples(samples, f"{DURATION}_bucket", **work)
        assert [b.value for b in buckets] == sorted(b.value for b in buckets)
        assert all(b.value == 0 for b in buckets if float(b.labels["le"]) < 95e-6)
        assert (buckets[0].value, buckets[-2].value, buckets[-1].value) == (0, 20, 20)
        assert get_value(samples, f"{DURATION}_count", name="query", kind="request") == 5
        assert get_value(samples, "ucsprof_stage_duration_seconds_sum", stage="free") > 0.00099
        assert get_value(samples, CALLS, name="start", kind="sample") == 1
        assert get_value(samples, "ucsprof_volume_bytes_total", name="copy") == 3000
        assert get_value(samples, "ucsprof_last_value", name="level") == -7
        assert get_value(samples, "ucsprof_process_info", pid=str(process.pid), mode="log,accum")
        assert 0 <= time.time() - get_value(samples, "ucsprof_start_time_seconds") < 120
        assert get_value(samples, "ucsprof_recording") == 1
        ctl.run("pause", process.pid)
        assert get_value(scrape(process.pid), "ucsprof_recording") == 0

    def test_promtool_accepts_the_output(self, workspace):
        process = start_target(workspace)
        for line in ('call 1 1 a"b\\c', "request 1 1", "data 1 1"):
            send_command(process, line)
        text = ctl.run("metrics", process.pid).stdout
        harness.execute(require_program("promtool"), "check", "metrics", input=text)

    def test_an_idle_process_repeats_its_values_exactly(self, workspace):
        process = start_target(workspace)
        send_command(process, "call 200 100 work")
        first, *later = (get_cumulative_values(scrape(process.pid)) for _ in range(5))
        assert later == [first] * 4

    @pytest.mark.parametrize("clock", ("auto", "fast"))
    def test_no_value_decreases_under_load(self, workspace, clock):
        process = start_target(workspace, clock=clock)
        send_command(process, "load 1")
        earlier: dict = {}
        for _ in range(10):
            values = get_cumulative_values(scrape(process.pid, "--buckets=2"))
            assert all(values[key] >= value for key, value in earlier.items())
            earlier = values
        assert max(earlier.values()) > 1000

    def test_a_reset_restarts_the_same_series(self, workspace):
        process = start_target(workspace)
        send_command(process, "call 20 10 work")
        (before,) = select_samples(scrape(process.pid), f"{DURATION}_count")
        ctl.run("reset", process.pid)
        send_command(process, "call 3 10 work")
        (after,) = select_samples(scrape(process.pid), f"{DURATION}_count")
        assert (before.labels, before.value, after.value) == (after.labels, 20, 3)

    def test_names_stay_text(self, workspace):
        process = start_target(workspace)
        names = ['a"} 1', "back\\nslash\\", "\x1b[31m", "größe", "# HELP"]
        for name in names:
            send_command(process, f"call 1 0 {name}")
        send_command(process, "call 1 0 bad\udcff")
        samples = select_samples(scrape(process.pid), CALLS, kind="scope")
        assert [sample.labels["name"] for sample in samples] == [*names, "bad\ufffd"]

    def test_a_terminal_gets_no_control_character(self, workspace):
        process = start_target(workspace)
        send_command(process, "call 1 0 \x1b[31m")
        controller, terminal = pty.openpty()
        workspace.add_cleanup(lambda: os.close(controller))
        ctl.start(workspace, "metrics", process.pid, "--buckets=1", stdout=terminal)
        os.close(terminal)
        output = b""
        while b"[31m" not in output:
            output += os.read(controller, 4096)
        assert b"\x1b" not in output


class TestLimits:
    def test_later_names_are_summed_and_earlier_ones_keep_their_series(self, workspace):
        process = start_target(workspace, "idle")
        for name, count in (("z", 1), ("y", 2), ("b", 30), ("a", 40)):
            send_command(process, f"call {count} 0 {name}")
        samples = scrape(process.pid, "--max-names=2")
        counts = {s.labels["name"]: s.value for s in select_samples(samples, f"{DURATION}_count")}
        assert counts == {"z": 1, "y": 2, "(other)": 70}
        assert get_value(samples, "ucsprof_merged_names") == 2

    def test_the_default_bounds_the_series(self, workspace):
        process = start_target(workspace, "idle")
        for i in range(3000):
            send_command(process, f"call 1 1 key {i}")
        lines = ctl.run("metrics", process.pid).stdout.splitlines()
        counts = [int(line.split()[-1]) for line in lines if line.startswith(f"{DURATION}_count")]
        assert (len(counts), sum(counts)) == (1025, 3000)
        assert len(lines) < 1025 * 32

    @pytest.mark.parametrize("buckets", (1, 16))
    def test_histograms_share_their_bounds(self, workspace, buckets):
        process = start_target(workspace)
        send_command(process, "call 5 1 short")
        send_command(process, "call 5 2000 long")
        samples = scrape(process.pid, f"--buckets={buckets}")
        short, long = get_bounds(samples, name="short"), get_bounds(samples, name="long")
        assert short[-len(long) :] == long
        assert long[-2] == 16
        assert long[1] / long[0] == pytest.approx(2 ** (1 / buckets), rel=1e-4)


class TestTargets:
    def test_each_target_only_once(self, workspace):
        first, second = (start_target(workspace, file=name) for name in ("a.prof", "b.prof"))
        samples = scrape(first.pid, second.profile, first.profile)
        pids = [s.labels["pid"] for s in select_samples(samples, "ucsprof_process_info")]
        assert pids == [str(first.pid), str(second.pid)]

    def test_all_processes_by_default(self, workspace):
        # A pid namespace hides the processes of other tests.
        unshare = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc")
        harness.require(
            "pid namespaces", harness.execute(*unshare, "true", status=None).returncode == 0
        )
        script = """for mode in accum log; do
            read -r < <(sleep 600 | PROFILE_MODE=$mode PROFILE_FILE=$mode.prof "$0")
        done
        "$1" metrics"""
        command = ("bash", "-c", script, harness.build("ctl_target.c"), harness.PROFILE_CTL)
        samples = parse_text(harness.execute(*unshare, *command, cwd=workspace.directory).stdout)
        modes = [s.labels["mode"] for s in select_samples(samples, "ucsprof_process_info")]
        assert sorted(modes) == ["accum", "log"]
        assert get_value(samples, CALLS, name="start") == 1

    def test_the_labels_do_not_depend_on_how_the_target_is_named(self, workspace):
        process = start_target(workspace)
        by_name = ctl.run("metrics", process.profile.name, cwd=workspace.directory).stdout
        assert select_samples(parse_text(by_name), CALLS) == select_samples(
            scrape(process.pid), CALLS
        )

    def test_writes_a_file_for_the_textfile_collector(self, workspace):
        process = start_target(workspace)
        path = workspace.directory / "ucsprof.prom"
        for _ in range(2):
            assert not ctl.run("metrics", process.pid, "-o", path, umask=0o022).stdout
        assert get_value(parse_text(path.read_text()), CALLS, name="start") == 1
        assert stat.S_IMODE(path.stat().st_mode) == 0o644
        ctl.assert_fails(workspace, "will not replace", "metrics", "-o", process.profile)

    @pytest.mark.parametrize(
        "excess, start_shift, is_held", [(1, 0, True), (100, 0, False), (1, -1, False)]
    )
    def test_a_file_decreases_only_at_a_reset(self, workspace, excess, start_shift, is_held):
        """Adds calls to the earlier file, as a snapshot of a call in progress can."""
        process = start_target(workspace)
        send_command(process, "call 20 10 work")
        path = workspace.directory / "ucsprof.prom"
        ctl.run("metrics", process.pid, "-o", path, "--buckets=2")
        exact = get_cumulative_values(parse_text(path.read_text()))
        lines = []
        for line in path.read_text().splitlines():
            key, _, value = line.rpartition(" ")
            if '"work"' in key and float(value) > 0:
                line = f"{key} {float(value) + excess}"
            elif key.startswith("ucsprof_start_time_seconds"):
                line = f"{key} {float(value) + start_shift}"
            lines.append(line + "\n")
        raised = get_cumulative_values(parse_text("".join(lines)))
        assert raised != exact
        path.write_text("".join(lines) + "damaged_bucket{le=\n_sum\nx_count\nunfinished_bucket")
        ctl.run("metrics", process.pid, "-o", path, "--buckets=2")
        values = get_cumulative_values(parse_text(path.read_text()))
        assert values == (raised if is_held else exact)
        # With other bounds, each histogram is still cumulative.
        ctl.run("metrics", process.pid, "-o", path, "--buckets=8")
        samples = parse_text(path.read_text())
        counts = [s.value for s in select_samples(samples, f"{DURATION}_bucket", name="work")]
        assert counts == sorted(counts) and counts[-1] == 20 + is_held

    def test_errors(self, workspace):
        process = start_target(workspace, mode="log")
        ctl.assert_fails(workspace, "PROFILE_MODE lacks accum", "metrics", process.pid)
        ctl.assert_fails(workspace, "missing.prof", "metrics", "missing.prof")
        ctl.assert_fails(workspace, "expected 1, 2, 4, 8 or 16", "metrics", "--buckets=3", status=2)
        ctl.assert_fails(workspace, "--max-names", "metrics", "--max-names=0", status=2)


class TestServe:
    def test_the_access_rules_apply(self, workspace):
        server = Server(workspace)
        assert server.send_request("GET", "/metrics")[0] == 403
        assert server.send_request("GET", "metrics", Host="example.org")[0] == 403
        assert server.send_request("POST", "metrics")[0] == 405

    def test_text_unless_the_client_prefers_protobuf(self, workspace):
        server = Server(workspace)
        for accept in ("*/*", "application/vnd.google.protobuf;q=0.2, text/plain;q=0.5"):
            assert get_value(scrape_server(server, Accept=accept), CALLS, name="start") == 1

    @pytest.mark.parametrize("calls, expected", [(199, 200), (100, 100)])
    def test_only_a_large_decrease_is_a_reset(self, workspace, calls, expected):
        """Lowers the count in the live file, as a snapshot of a call in progress can."""
        server = Server(workspace)
        server.send_command("call 200 0 work")
        assert get_value(scrape_server(server), CALLS, name="work") == 200
        with open(server.target.find_live_file(), "r+b") as live_file:
            # An accumulator's key ends with its kind, 1, and its count follows.
            offset = live_file.read(harness.MIB).index(b"\0\0\0\0\1" + struct.pack("Q", 200)) + 5
            os.pwrite(live_file.fileno(), struct.pack("Q", calls), offset)
        samples = scrape_server(server)
        assert get_value(samples, CALLS, name="work") == expected
        assert get_value(samples, f"{DURATION}_count", name="work") == 200

    def test_follows_a_restart_with_the_same_series(self, workspace):
        server = Server(workspace, file="service.prof")
        server.send_command("call 20 10 work")
        ctl.finish_target(server.target)
        samples = scrape_server(server)
        (before,) = select_samples(samples, f"{DURATION}_count")
        assert get_value(samples, "ucsprof_recording") == 0
        send_command(start_target(workspace, file="service.prof"), "call 3 10 work")
        (after,) = select_samples(scrape_server(server), f"{DURATION}_count")
        assert (before.labels, before.value, after.value) == (after.labels, 20, 3)
