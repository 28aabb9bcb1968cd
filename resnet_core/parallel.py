"""Work on other threads. TensorFlow, NumPy and OpenCV let go of Python's lock while they run."""

import math
import os
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Callable, Iterable, List, Optional, TypeVar

A = TypeVar("A")
B = TypeVar("B")


def in_parallel(
    work: Callable[[A], B], items: Iterable[A], threads: Optional[int] = None
) -> List[B]:
    items = list(items)
    threads = min(threads or cpu_count(), len(items))
    if threads <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(threads) as pool:
        try:
            results = pool.map(work, items)
        except RuntimeError:  # no room for another thread's stack
            raise MemoryError from None
        return list(results)


def in_background(work: Callable[..., B], *arguments: object) -> "Future[B]":
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work, *arguments)
    pool.shutdown(wait=False)
    return future


def shielded(work: Callable[[threading.Event], B]) -> B:
    """Run work that Ctrl-C must not cut in two, without touching the process's signal handlers.

    Python raises `KeyboardInterrupt` in the main thread only, so the work gets another. An
    interrupt sets the event that it is given, and is raised again once the work has ended.
    """
    stop, interrupt = threading.Event(), None
    future = in_background(work, stop)
    while not future.done():
        try:
            wait([future], timeout=0.1)  # a signal that lands on another thread wakes nobody
        except KeyboardInterrupt as error:
            interrupt = error
            stop.set()
    if interrupt and not future.exception():
        raise interrupt
    return future.result()


def cpu_count() -> int:
    """The CPUs that this process may use, a container's quota included."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    cpus = len(allowed) if allowed else os.cpu_count() or 1
    return math.ceil(min(cpus, cpu_quota(Path("/sys/fs/cgroup"))))


def cpu_quota(cgroup: Path) -> float:
    """How many CPUs' worth of time a control group grants; infinite without a quota."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # v2, v1
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota not in ("max", "-1"):
                return int(quota) / int(period)
    return math.inf
