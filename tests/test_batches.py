import os
from types import SimpleNamespace

import pytest

from niceai import batches


def doubled_by(batch):
    return [(2 * number, os.getpid()) for number in batch]


@pytest.mark.parametrize(
    ("cores", "items", "elsewhere"), [(2, 700, False), (8, 499, False), (8, 700, True)]
)
def test_only_much_work_on_many_cores_goes_to_other_processes(monkeypatch, cores, items, elsewhere):
    monkeypatch.setattr(batches, "usable_cores", lambda: cores)
    results, workers = zip(*batches.in_processes(doubled_by, iter(range(items)), 16), strict=True)
    assert results == tuple(range(0, 2 * items, 2))
    assert (os.getpid() not in workers) == elsewhere


@pytest.mark.parametrize(("free", "expected"), [(64e9, 16), (2e9, 5), (1e6, 1)])
def test_every_core_is_used_that_there_is_memory_for(monkeypatch, free, expected):
    monkeypatch.setattr(batches, "cpu_count", lambda: 16)
    monkeypatch.setattr(batches.psutil, "virtual_memory", lambda: SimpleNamespace(available=free))
    assert batches.usable_cores() == expected
