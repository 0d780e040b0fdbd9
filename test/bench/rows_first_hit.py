"""The first hit of a site."""

from typing import Iterator

import harness
import loads
from bench import Row, ratio

# The cost should be constant, except that 100 times the sites cause more cache misses.
MAX_GROWTH = 1.5


def get_rows() -> Iterator[Row]:
    for mode in harness.MODES:
        cold = {"mode": mode, "warm_up": 1, "rounds": 11}
        ours, peer = (
            loads.measure(
                variant, "first_hit", source=loads.generate_sites(1000), count=1000, **cold
            )["ns"]
            for variant in ("ours", "ucx")
        )
        yield Row(f"1,000 sites, {mode}", ours, "ns", ratio(loads.get_ucx_name(), peer, 0.5))

        few, many = (
            loads.measure("ours", "new_sites", source="many_sites.c", count=count, **cold)["ns"]
            for count in (1000, 100_000)
        )
        yield Row(f"100,000 sites, {mode}", many, "ns", ratio("1,000 sites", few, MAX_GROWTH))
