"""Records come out of the spill file in order, however many runs they take."""

import numpy as np
import pytest

from hoptrail.ingest.spill import files
from hoptrail.ingest.spill.records import RecordSorter


@pytest.mark.parametrize("count", [0, 10, 5000])
def test_records_are_sorted_by_each_field_in_turn_and_in_small_parts(monkeypatch, count):
    monkeypatch.setattr(files, "ROWS", 256)
    rng = np.random.default_rng(0)
    first, second = rng.integers(-3, 3, count), rng.normal(size=count)
    sorter = RecordSorter(None, np.dtype([("first", "i4"), ("second", "f8")]))
    for start in range(0, count, 100):
        sorter.add(first[start : start + 100], second[start : start + 100])
    parts = list(sorter.sorted())
    assert np.concatenate(parts).tolist() == sorted(zip(first, second, strict=True))
    assert max(map(len, parts)) <= 3 * files.ROWS
