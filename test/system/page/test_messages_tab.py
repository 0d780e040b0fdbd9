"""The Messages tab, and the arrows of the timeline."""

import pages
import simulated_job
from harness import MS


def record_ring(workspace, size, steps):
    ranks = simulated_job.create_ranks(size)
    simulated_job.run_ring(ranks, steps, lambda rank, _: (2 if rank == 2 else 1) * MS, "compute")
    (workspace.directory / "job").mkdir()
    return simulated_job.record(workspace.directory / "job", ranks)


def test_heat_map_shows_who_made_whom_wait(page):
    page.open_profile(record_ring(page.workspace, 4, 10))
    page.open_tab("messages")
    assert page.browser.get_texts("#messages-table > tbody > tr")[0].startswith("rank 2 → rank 3")
    box = page.browser.get_box("#messages-wait")
    page.browser.move_mouse(box["x"] + 38 + 3.5 * 80, box["y"] + 38 + 2.5 * 80)
    assert "Count 10" in page.browser.get_text("#tooltip", "rank 2 → rank 3")
    page.open_tab("timeline")


def test_arrows_and_blocks_of_many_ranks(workspace):
    data = pages.read_data(pages.export(record_ring(workspace, 130, 2)))
    assert (data["messages"]["rankCount"], data["messages"]["blockSize"]) == (130, 2)
    assert sum(row["count"] for row in data["messages"]["rows"]) == 260
    groups, arrows = data["timeline"]["groups"], data["timeline"]["arrows"]
    ends = zip(arrows[0::4], arrows[2::4])
    pairs = sorted((groups[a]["process"], groups[b]["process"]) for a, b in ends)
    assert pairs == sorted(2 * [(rank, (rank + 1) % 130) for rank in range(130)])
