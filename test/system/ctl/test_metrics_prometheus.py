"""The real Prometheus scrapes two processes: native histograms from serve, and classic ones from
the text of profile_ctl metrics. One test has all steps, since the first scrape takes 5 s."""

import http.server
import json
import re
import threading

import ctl
import harness
import pytest
from prometheus import Prometheus, get_value
from serving import Server

DURATION = "ucsprof_duration_seconds"
ODD_NAME = 'a"b\\c größe'
DASHBOARD = json.loads((harness.SOURCE / "contrib/grafana/ucsprof.json").read_text())
QUANTILE_QUERIES = {
    "native": f'histogram_quantile(%s, sum({DURATION}{{name="work"}}))',
    "classic": f'histogram_quantile(%s, sum by (le) ({DURATION}_bucket{{name="work"}}))',
}

pytestmark = pytest.mark.viewer


class TextfileCollector:
    """Stands for node_exporter: serves the file that update() last wrote."""

    def __init__(self, workspace, servers):
        self.path = path = workspace.directory / "ucsprof.prom"
        self.pids = [server.target.pid for server in servers]
        self.update()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(path.read_bytes())

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        workspace.add_cleanup(server.server_close)
        workspace.add_cleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}/metrics"

    def update(self):
        ctl.run("metrics", *self.pids, "-o", self.path)


def wait_for_count(prometheus, collector, name, count):
    """Waits until both jobs have `count` calls of `name`."""
    collector.update()
    expression = f'sum by (job) (ucsprof_calls_total{{name="{name}"}})'
    harness.wait_until(
        lambda: prometheus.query_values(expression) == [count, count], f"{count} calls of {name}"
    )


def check_quantiles(prometheus, servers):
    rows = harness.read_view(servers[0].target.profile, "summary", servers[1].target.profile)
    work = harness.find_row(rows, "work")
    for query in QUANTILE_QUERIES.values():
        for share, column in ((0.5, "p50_ns"), (0.99, "p99_ns"), (0.999, "p999_ns")):
            (seconds,) = prometheus.query_values(query % share)
            assert seconds * 1e9 == pytest.approx(work[column], rel=0.05), (query, share)
    (total,) = prometheus.query_values(f'histogram_sum(sum({DURATION}{{name="work"}}))')
    assert total * 1e9 == pytest.approx(work["total_ns"], rel=0.01)


def check_dashboard(prometheus, job):
    variables = {"job": job, "program": ".*", "name": ".*", "__rate_interval": "1m"}

    def expand(expression):
        return re.sub(r"\$(\w+)", lambda match: variables[match[1]], expression)

    for variable in DASHBOARD["templating"]["list"][1:]:
        selector, label = re.findall(r"label_values\((.*), (\w+)\)", variable["query"])[0]
        assert prometheus.query(expand(selector))[0].labels[label]
    results = {}
    for panel in DASHBOARD["panels"]:
        (target,) = panel["targets"]
        results[panel["title"]] = samples = prometheus.query(expand(target["expr"]))
        assert samples, (job, panel["title"])
        assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) == set(samples[0].labels)
    assert 450e-6 < get_value(results["p50"], "", name="later") < 1000e-6
    assert get_value(results["Recording processes"], "") == 2


def test_prometheus_agrees_with_profile_dump(workspace):
    harness.require_feature("protobuf-c")
    servers = [Server(workspace, file=name) for name in ("a.prof", "b.prof")]
    collector = TextfileCollector(workspace, servers)
    jobs = {"native": [f"{server.url}metrics" for server in servers], "classic": [collector.url]}
    prometheus = Prometheus(workspace, jobs)
    # 1,001 calls, so that no quantile lies exactly between two of them.
    for line in ("call 400 20 work", "call 51 3000 work", f"call 1 1 {ODD_NAME}"):
        servers[0].send_command(line)
    servers[1].send_command("call 550 150 work")
    for count in (20, 40):
        for line in ("call 20 500 later", "request 20 50", "data 1 5"):
            servers[0].send_command(line)
        wait_for_count(prometheus, collector, "later", count)
    wait_for_count(prometheus, collector, "work", 1001)

    check_quantiles(prometheus, servers)
    for job in jobs:
        check_dashboard(prometheus, job)
        names = prometheus.query(f'ucsprof_calls_total{{job="{job}"}}')
        assert get_value(names, "", name=ODD_NAME) == 1

    resets = f'sum(resets({DURATION}_sum{{name="work"}}[1m]))'
    assert prometheus.query_values(resets) == [0]
    ctl.run("reset", servers[0].target.pid)
    servers[0].send_command("call 10 20 work")
    wait_for_count(prometheus, collector, "work", 560)
    assert prometheus.query_values(resets) == [1]
    # Without the reset, the increase would be negative. Extrapolation adds to it.
    increase = f'histogram_count(sum(increase({DURATION}{{name="work"}}[1m])))'
    assert 10 <= prometheus.query_values(increase)[0] < 25
