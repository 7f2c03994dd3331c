"""Spreading work over the cores, a batch to a thread."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice, repeat
from typing import TypeVar

import psutil
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import threadpool_limits

_MEMORY_A_THREAD = 400e6
_THREADS_A_PROCESS = 4
"""Radiomics holds Python's lock for a quarter of each case, so more would only wait."""
_WORTH_PROCESSES = 500
"""With fewer items, starting them would take longer than they save."""

T = TypeVar("T")
R = TypeVar("R")
Work = Callable[[list[T]], list[R]]


def usable_cores() -> int:
    """All of them, unless there is too little free memory for a batch on each."""
    return max(1, min(cpu_count(), int(psutil.virtual_memory().available / _MEMORY_A_THREAD)))


def in_batches(work: Work[T, R], items: Iterable[T], size: int) -> Iterator[R]:
    """The results in order. Only a few batches are in memory, however many items there are."""
    return _in_threads(usable_cores(), work, items, size)


def in_processes(work: Work[T, R], items: Iterable[T], size: int) -> Iterator[R]:
    """`in_batches` for work that is partly Python, which takes several processes on many cores.

    `work`, the items and the results are pickled.
    """
    cores, rest = usable_cores(), iter(items)
    first = list(islice(rest, _WORTH_PROCESSES))
    processes = cores // _THREADS_A_PROCESS
    if processes < 2 or len(first) < _WORTH_PROCESSES:
        yield from _in_threads(cores, work, chain(first, rest), size)
        return
    threads = cores // processes
    share = partial(_whole_share, threads, work, size)
    with ProcessPoolExecutor(processes) as pool:
        yield from _in_order(pool, processes, share, chain(first, rest), threads * size)


def _whole_share(threads: int, work: Work[T, R], size: int, items: list[T]) -> list[R]:
    return list(_in_threads(threads, work, items, size))


def _in_threads(threads: int, work: Work[T, R], items: Iterable[T], size: int) -> Iterator[R]:
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        yield from _in_order(pool, threads, work, items, size)


def _in_order(
    pool: Executor, workers: int, work: Work[T, R], items: Iterable[T], size: int
) -> Iterator[R]:
    rest = iter(items)
    waiting: deque[Future[list[R]]] = deque()
    # Workers that start in step would all reach the part that holds Python's lock at once.
    sizes = chain((-(-size * turn // workers) for turn in range(1, workers)), repeat(size))
    while batch := list(islice(rest, next(sizes))):
        waiting.append(pool.submit(work, batch))
        if len(waiting) > 2 * workers:
            yield from waiting.popleft().result()
    while waiting:
        yield from waiting.popleft().result()
