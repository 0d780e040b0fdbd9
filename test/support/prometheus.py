"""Parses Prometheus's text format, and runs the real Prometheus on loopback."""

import json
import re
import socket
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any, NamedTuple

import harness

LABEL = r'(\w+)="((?:[^"\\\n]|\\[\\"n])*)"'


class Sample(NamedTuple):
    name: str
    labels: dict[str, str]
    value: float


def require_program(name: str) -> Path:
    return harness.require_file("prometheus", harness.DEPS / "debian/prometheus/usr/bin" / name)


def parse_text(text: str) -> list[Sample]:
    """Fails on a malformed line or a duplicate series."""
    samples, series = [], set()
    for line in text.split("\n")[:-1]:
        if line.startswith("# "):
            continue
        match = re.fullmatch(rf"(?P<name>\w+)\{{(?P<labels>(?:{LABEL},?)*)\}} (?P<value>\S+)", line)
        assert match, line
        assert match["name"] + match["labels"] not in series, line
        series.add(match["name"] + match["labels"])
        labels = {
            key: re.sub(
                r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], str(value)
            )
            for key, value in re.findall(LABEL, match["labels"])
        }
        samples.append(Sample(match["name"], labels, float(match["value"])))
    return samples


def select_samples(samples: list[Sample], metric: str, **labels: str) -> list[Sample]:
    return [s for s in samples if s.name == metric and labels.items() <= s.labels.items()]


def get_value(samples: list[Sample], metric: str, **labels: str) -> float:
    (sample,) = select_samples(samples, metric, **labels)
    return sample.value


class Prometheus:
    """A server that scrapes the URLs of each job five times a second."""

    def __init__(self, workspace: harness.Workspace, jobs: dict[str, list[str]]) -> None:
        def describe_target(url: str) -> dict[str, Any]:
            parts = urllib.parse.urlsplit(url)
            return {"targets": [parts.netloc], "labels": {"__metrics_path__": parts.path}}

        config = workspace.directory / "prometheus.yml"
        scrape_configs = [
            {"job_name": job, "static_configs": list(map(describe_target, urls))}
            for job, urls in jobs.items()
        ]
        config.write_text(
            json.dumps({"global": {"scrape_interval": "200ms"}, "scrape_configs": scrape_configs})
        )
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.address = f"127.0.0.1:{listener.getsockname()[1]}"
        log = workspace.directory / "prometheus.log"
        command = [
            str(require_program("prometheus")),
            f"--config.file={config}",
            f"--storage.tsdb.path={workspace.directory}/tsdb",
            f"--web.listen-address={self.address}",
            "--enable-feature=native-histograms",
        ]
        with log.open("w") as log_file:
            process = subprocess.Popen(command, stderr=log_file, env={"NO_PROXY": "*"})
        workspace.add_cleanup(process.wait)
        workspace.add_cleanup(process.kill)
        harness.wait_until(
            lambda: process.poll() is not None or "ready to receive" in log.read_text(),
            "Prometheus to start",
        )
        assert process.poll() is None, log.read_text()

    def query(self, expression: str) -> list[Sample]:
        url = f"http://{self.address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(url, timeout=harness.TIMEOUT) as response:
            results = json.load(response)["data"]["result"]
        return [Sample("", result["metric"], float(result["value"][1])) for result in results]

    def query_values(self, expression: str) -> list[float]:
        return [sample.value for sample in self.query(expression)]
