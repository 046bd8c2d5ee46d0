"""Work on several cores. NumPy, SciPy and Polars free the GIL while they compute."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a part's working arrays, and more of them would mostly wait for the GIL.
MOST_THREADS = 4
# On smaller arrays, threads spend their time handing over the GIL.
LEAST_SIZE = 20_000


def in_parallel(work: Callable[[T], R], parts: Iterable[T], size: int | None = None) -> list[R]:
    """The results in the parts' order, so that the number of cores changes no sum.

    `size` is that of each part's arrays, where they may be small.
    """
    parts = list(parts)
    threads = min(len(parts), os.cpu_count() or 1, MOST_THREADS)
    # Off the main thread, as in a service's reload, others need the cores and the GIL.
    is_guest = threading.current_thread() is not threading.main_thread()
    if threads < 2 or is_guest or (size is not None and size < LEAST_SIZE):
        return list(map(work, parts))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))
