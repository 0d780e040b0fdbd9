"""The live page of profile_ctl serve, in a browser."""

import json
import signal
import socket
import socketserver
import threading
from typing import Any

import ctl
import pytest
from browsers import END, ENTER, HOME
from pages import each_browser
from serving import Server


class Forwarder(socketserver.ThreadingTCPServer):
    """Relays bytes between another local port and the server's, as `ssh -L` does."""

    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port = port
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, client: Any, address: Any) -> None:
        def relay(source: socket.socket, sink: socket.socket) -> None:
            try:
                while data := source.recv(65536):
                    sink.sendall(data)
                sink.shutdown(socket.SHUT_WR)
            except OSError:
                pass

        with socket.create_connection(("127.0.0.1", self.port)) as upstream:
            threading.Thread(target=relay, args=(client, upstream), daemon=True).start()
            relay(upstream, client)


def open_view(page, server, view):
    page.open_url(f"{server.url}#{view}")
    page.browser.find("#live-status:not([data-state=connecting])")


def wait_for_filter(browser, server, patterns):
    value = "document.querySelector('#toolbar [type=text]').value"
    browser.wait_until(f"{value} === {json.dumps(patterns)}")
    assert server.read_filter() == patterns


def wait_for_update(browser):
    """Waits until the page has rendered newer data, which has a longer duration."""
    duration = browser.get_text("#about")
    browser.wait_until(lambda: browser.get_text("#about") != duration, "an update")


@each_browser
def test_resume_pause_and_download_through_a_forwarded_port(page, browser, workspace):
    server = Server(workspace, mode="log,paused")
    forwarder = Forwarder(server.port)
    workspace.add_cleanup(forwarder.server_close)
    workspace.add_cleanup(forwarder.shutdown)
    page.open_url(f"http://localhost:{forwarder.server_address[1]}{server.prefix}#timeline")
    server.send_command("call 1000 0 step")
    assert (
        browser.get_text(".empty").split()
        == "Recording is paused Resume it to record calls.".split()
    )
    page.open_tab("summary")
    browser.click("button:enabled", "Resume")
    browser.find("#live-status", "Recording")
    server.send_command("call 777 0 step")
    browser.find("#summary-table td.number", "777")
    browser.click("button", "Pause")
    browser.find("#live-status", "Paused")
    server.send_command("call 1000 0 step")
    browser.click("a", "Download")
    (saved,) = browser.wait_until(
        lambda: [path for path in browser.downloads.glob("*.prof") if path.stat().st_size > 0]
    )
    assert ctl.read_scope_counts(saved) == {"step": 777}
    browser.open("about:blank")


def test_switches_and_the_filter_box_control_the_process(page, browser, workspace):
    server = Server(workspace)
    name = "<b>a, b</b>"
    server.send_command(f"call 1 0 {name}")
    open_view(page, server, "summary")
    switch = f"[role=switch][aria-label='Record {name}']"
    browser.click(f"{switch}:checked:enabled")
    wait_for_filter(browser, server, "-<b>a? b</b>")
    server.send_command(f"call 10 0 {name}")
    browser.find(f"{switch}:not(:checked)")
    browser.press(" ")
    wait_for_filter(browser, server, "")
    server.send_command(f"call 100 0 {name}")
    assert server.read_scope_counts() == {name: 101}
    assert browser.get_errors() == []

    browser.click("#toolbar [type=text]")
    browser.press("<*=of" + ENTER)
    browser.find("[role=alert]", "<*=of")
    browser.press("f" + ENTER)
    browser.find(f"{switch}:not(:checked)")
    assert (server.read_filter(), browser.get_texts("[role=alert]")) == ("<*=off", [])
    assert ["400" in error for error in browser.get_errors()] == [True]


def test_the_end_of_a_request_has_no_switch_because_no_filter_applies(page, browser, workspace):
    server = Server(workspace, filter="-free")
    server.send_command("request 3 0")
    open_view(page, server, "summary")
    assert browser.get_text("#summary-table tr", "request end").split()[-2:] == ["3", "always"]
    assert not browser.get_texts("[aria-label='Record free']")
    browser.find("[aria-label='Record query']:checked:enabled")


def test_a_stopped_server_is_not_shown_as_recording(page, browser, workspace):
    server = Server(workspace)
    server.send_command("call 1 0 step")
    open_view(page, server, "summary")
    switch = "[aria-label='Record step']"
    box = browser.get_box(f"{switch}:checked:enabled")
    server.process.send_signal(signal.SIGSTOP)
    browser.move_mouse(box["x"] + 5, box["y"] + 5, click=1)
    assert browser.run_script("return document.querySelector(arguments[0]).checked", switch)
    browser.find("#live-status", "Not responding")
    browser.find(f"{switch}:checked:disabled")
    browser.find("button:disabled", "Pause")
    assert server.read_filter() == ""
    server.process.send_signal(signal.SIGCONT)
    browser.find("#live-status", "Recording")
    browser.find(f"{switch}:not(:checked):enabled")
    assert server.read_filter() == "-step"


def test_rows_keep_their_order_under_the_pointer(page, browser, workspace):
    server = Server(workspace)
    server.send_command("call 1 100000 first")
    server.send_command("call 1 0 second")
    open_view(page, server, "summary")
    box = browser.get_box("#summary-table tr", "first")
    browser.move_mouse(box["x"] + 400, box["y"] + 10)
    server.send_command("call 776 1000 second")
    browser.find("#summary-table td.number", "777")
    assert page.get_names("summary")[:2] == ["first", "second"]
    browser.move_mouse(5, 5)
    browser.wait_until(lambda: page.get_names("summary")[:2] == ["second", "first"])


def test_an_update_keeps_the_order_selection_and_focus(page, browser, workspace):
    server = Server(workspace)
    server.send_command("call 1 5000 slow")
    open_view(page, server, "overview")
    browser.click("#slowest-card")
    page.open_tab("summary")
    browser.click("th button", "Name")
    server.send_command("call 1 0 added")
    browser.move_mouse(5, 5)
    browser.wait_until(lambda: page.get_names("summary") == ["added", "slow", "start"])
    browser.find("button:focus", "Name")
    page.open_tab("timeline")
    assert page.get_selected_name() == "slow"


@pytest.mark.parametrize("way", ("button", "checkbox", END, HOME, "s" * 8), ids=range(5))
def test_following_stops_at_a_zoom_and_resumes(page, browser, workspace, way):
    server = Server(workspace)
    server.send_command("call 1 100000 step")
    open_view(page, server, "timeline")
    browser.press("ww")
    zoomed_range = page.get_time_range()
    wait_for_update(browser)
    assert page.get_time_range() == zoomed_range
    if way == "button":
        browser.click(".controls button", "Follow")
    elif way == "checkbox":
        browser.click("#live-follow:checked")
        browser.click("#live-follow:not(:checked)")
    else:
        browser.press(way * 2)
    end = page.get_time_range()[1]
    assert end > zoomed_range[1]
    browser.wait_until(lambda: page.get_time_range()[1] > end, "the range to advance")


def test_follows_the_process_to_its_end(page, browser, workspace):
    server = Server(workspace)
    open_view(page, server, "summary")
    ctl.run("pause", server.target.pid)
    browser.find("#live-status", "Paused")
    server.target.kill()
    browser.find("#live-status", "Ended")
    browser.find("button:disabled", "Resume")


def test_reports_that_the_server_has_exited(page, browser, workspace):
    server = Server(workspace)
    open_view(page, server, "summary")
    browser.find("#live-status", "Recording")
    server.process.terminate()
    browser.find("#live-status", "Disconnected")
    browser.open("about:blank")
