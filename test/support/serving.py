"""Runs profile_ctl serve for a target process, and sends it HTTP requests."""

import contextlib
import http.client
import json
from typing import Any, Optional
from urllib.parse import urlsplit

import ctl
import harness


class Server:
    """A target process with the PROFILE_ `settings`, and the server for it."""

    def __init__(self, workspace: harness.Workspace, **settings: Any) -> None:
        harness.require_feature("libmicrohttpd")
        self.target = ctl.start_target(workspace, **settings)
        self.process = ctl.start(workspace, "serve", self.target.pid)
        self.url = self.process.stdout.readline().strip()
        self.port, self.prefix = urlsplit(self.url).port or 0, urlsplit(self.url).path

    def send_command(self, line: str) -> None:
        ctl.send_command(self.target, line)

    def read_filter(self) -> str:
        return ctl.run("filter", self.target.pid).stdout.strip()

    def read_scope_counts(self) -> dict[str, int]:
        return ctl.read_scope_counts(self.target.profile)

    def send_request(
        self, method: str, path: str, body: Optional[str] = None, **headers: str
    ) -> tuple[int, bytes]:
        """Returns the response's status and body. A relative `path` is under the token."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=harness.TIMEOUT)
        with contextlib.closing(connection):
            url = path if path.startswith("/") else self.prefix + path
            connection.request(method, url, body, headers)
            response = connection.getresponse()
            return response.status, response.read()

    def get_state(self) -> Any:
        return json.loads(self.send_request("GET", "state")[1])

    def set_switch(self, name: str, is_on: bool) -> int:
        """Returns the response's status."""
        body = json.dumps({"name": name, "domain": "", "on": is_on})
        return self.send_request("POST", "switch", body)[0]
