"""One scope in a load of nested scopes at many sites, in fixed or in random order."""

from typing import Iterator

import loads
from bench import Row

# The load, its site count, and the maximum ratios to UCX with the exact and the fast clock.
LOADS = (
    ("mixed", 100, 1.1, 0.3),
    ("mixed", 1000, 1.1, 0.3),
    ("mixed", 10_000, 1.25, 0.5),
    ("shuffled", 1000, None, None),
)
# The fast clock times a site's first calls exactly, so its warm-up has this many calls per site.
HOT_CALL_COUNT = 3000


def get_rows() -> Iterator[Row]:
    for load, site_count, exact_ratio, fast_ratio in LOADS:
        shapes: dict[str, dict] = {"": {}}
        if (load, site_count) == ("mixed", 1000):
            shapes.update({", library": {"linked": "library"}, ", 2 threads": {"threads": 2}})
        for suffix, shape in shapes.items():
            yield from loads.compare_settings_with_ucx(
                f"{load}, {site_count:,} sites{suffix}",
                load,
                exact_ratio,
                fast_ratio,
                source=loads.generate_sites(site_count),
                fast_warm_up=HOT_CALL_COUNT * site_count,
                **shape,
            )
    name = "mixed, 1,000 sites, fast, first calls"
    source = loads.generate_sites(1000)
    yield loads.compare_with_ucx(name, "mixed", "fast", source=source, fast_warm_up=1000)
