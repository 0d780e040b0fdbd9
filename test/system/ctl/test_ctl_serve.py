"""The HTTP interface of profile_ctl serve. page/test_live.py tests its page."""

import json
import re
import signal
from pathlib import Path
from urllib.parse import urlsplit

import ctl
import pytest
from serving import Server


class TestAccess:
    def test_listens_only_on_loopback_with_a_new_token(self, workspace):
        server = Server(workspace)
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", server.url)
        files = {path.readlink().name for path in Path(f"/proc/{server.process.pid}/fd").iterdir()}
        tables = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*"))
        sockets = [line.split() for line in tables.splitlines()]
        addresses = [fields[1] for fields in sockets if f"socket:[{fields[9]}]" in files]
        assert addresses == [f"0100007F:{server.port:04X}"]
        command = ("serve", server.target.pid, "--port")
        ctl.assert_fails(workspace, "Address already in use", *command, server.port)
        ctl.assert_fails(workspace, "65535", *command, 65536, status=2)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
        url = urlsplit(ctl.start(workspace, *command, server.port).stdout.readline().strip())
        assert url.port == server.port and url.path != server.prefix

    def test_rejects_an_invalid_token(self, workspace):
        server = Server(workspace)
        truncated = server.prefix[:-2]
        for prefix in ("/", "/" + "0" * 32 + "/", truncated + "/", truncated + "x/"):
            for method, path in (("GET", ""), ("GET", "snapshot"), ("POST", "pause")):
                status, body = server.send_request(method, prefix + path)
                assert status == 403 and body.startswith(b"invalid token")
        assert not server.get_state()["paused"]

    def test_rejects_foreign_hosts_and_origins(self, workspace):
        server = Server(workspace)
        send = server.send_request
        own = f"127.0.0.1:{server.port}"
        for host in (
            "other.test",
            f"other.test:{server.port}",
            "localhost.test",
            "127.0.0.1.test",
            "",
        ):
            assert send("GET", "", Host=host)[0] == 403
            assert send("POST", "pause", Host=host, Origin=f"http://{host}")[0] == 403
        for origin in ("http://other.test", "null", "http://127.0.0.1:1", f"http://{own}.test"):
            assert send("GET", "data", Origin=origin)[0] == 403
            assert send("POST", "pause", Origin=origin)[0] == 403
        assert not server.get_state()["paused"]
        for host in (own, "localhost:9000", "LOCALHOST", "[::1]:9000"):
            assert send("POST", "pause", Host=host, Origin=f"http://{host}")[0] == 204
        assert server.get_state()["paused"]

    def test_only_a_valid_post_changes_anything(self, workspace):
        server = Server(workspace, filter="-old")
        send = server.send_request
        for method in ("GET", "HEAD", "PUT", "OPTIONS"):
            assert [send(method, path)[0] for path in ("pause", "filter")] == [405, 405]
        assert send("POST", "filter", "a=maybe")[0] == 400
        assert send("POST", "filter", "x" * 200_000)[0] == 413
        for body in ("", "[", '{"name": 1}'):
            assert send("POST", "switch", body)[0] == 400
        assert send("GET", "other")[0] == 404
        assert send("GET", server.prefix[:-1])[0] == 302
        assert (server.get_state()["paused"], server.read_filter()) == (False, "-old")


class TestSwitch:
    def test_accepts_any_name(self, workspace):
        server = Server(workspace, filter="-other")
        names = ["map<int, long>", "a=off", "a;b", "operator*", " padded ", "-minus", "größe"]
        # Maps the name in the process to the name in the report.
        reported_names = {**{name: name for name in names}, "bad\udcff": "bad\ufffd"}
        for name, reported in reported_names.items():
            server.send_command(f"call 1 0 {name}")
            assert server.set_switch(reported, False) == 204
        assert len(server.get_state()["off"]) == len(reported_names)
        for name in (*reported_names, "operator()", "long>"):
            server.send_command(f"call 10 0 {name}")
        for name, reported in reported_names.items():
            assert server.set_switch(reported, True) == 204
            server.send_command(f"call 100 0 {name}")
        assert server.read_filter() == "-other"
        expected = dict.fromkeys(reported_names.values(), 101)
        assert server.read_scope_counts() == {**expected, "operator()": 10, "long>": 10}

    def test_does_not_change_other_names(self, workspace):
        server = Server(workspace, filter="send")
        server.set_switch("send", False)
        server.set_switch("receive", True)
        for name in ("send", "receive", "other"):
            server.send_command(f"call 1 0 {name}")
        assert server.read_scope_counts() == {"receive": 1}

    def test_removes_one_name_from_a_negated_list(self, workspace):
        server = Server(workspace, filter="^send,receive;other")
        assert server.set_switch("send", True) == 204
        assert server.read_filter() == "-receive,-other"


class TestData:
    def test_a_long_stream_is_shortened_but_not_reported_as_dropped(self, workspace):
        server = Server(workspace, mode="stream")
        server.send_command("call 300000 0 step")
        assert b"300000" in server.send_request("GET", "data")[1]
        while server.target.profile.stat().st_size < 64 << 20:
            server.send_command("call 1000000 0 step")
        run = json.loads(server.send_request("GET", "data")[1])["run"]
        assert "only its newest records" in run["notes"][0]
        assert run["rows"][0]["dropped"] == 0

    @pytest.mark.parametrize("mode", ("accum", "stream"))
    def test_remains_after_the_process_has_ended(self, workspace, mode):
        server = Server(workspace, mode=mode)
        server.send_command("call 300000 0 step")
        ctl.finish_target(server.target)
        assert not server.get_state()["running"]
        status, body = server.send_request("POST", "pause")
        assert status == 409 and b"already ended" in body
        saved = workspace.directory / "saved.prof"
        saved.write_bytes(server.send_request("GET", "snapshot")[1])
        assert ctl.read_scope_counts(saved) == {"step": 300_000}
