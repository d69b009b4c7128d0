import subprocess
import sys

import duckdb
import pytest

from hoptrail.errors import HoptrailError
from hoptrail.ingest.staging.database import open_staging

KILLED = """
import os, pathlib, sys
from hoptrail.ingest.staging.database import open_staging
with open_staging(pathlib.Path(sys.argv[1])):
    os._exit(9)
"""


def test_what_a_killed_import_left_goes_and_what_a_running_one_uses_stays(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False).returncode == 9
    left = set(tmp_path.iterdir())
    assert left
    with open_staging(tmp_path):
        running = set(tmp_path.iterdir())
        assert running and running.isdisjoint(left)
        with open_staging(tmp_path):
            assert running < set(tmp_path.iterdir())
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("disk", "query", "message"),
    [
        ("1GB", "SELECT list(range) FROM range(9000000)", "ran out of memory"),
        ("1MB", "FROM range(9000000) ORDER BY -range", "disk is full"),
    ],
)
def test_a_lack_of_memory_or_disk_is_named(tmp_path, disk, query, message):
    with pytest.raises(HoptrailError, match=message), open_staging(tmp_path) as staging:
        staging.run(f"SET memory_limit = '20MB'; SET max_temp_directory_size = '{disk}'")
        list(staging.batches(query))
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(DISTINCT id) FROM keys",
        "SELECT count(*) FROM (SELECT DISTINCT id FROM keys)",
        "SELECT count(*) FROM (SELECT id FROM keys GROUP BY id HAVING count(*) = 1)",
        "SELECT count(DISTINCT id) FROM keys GROUP BY id = ''",
    ],
)
def test_more_distinct_keys_than_fit_in_memory_are_counted(tmp_path, query):
    """A hash table that doubles fails only under some limits, so several are tried."""
    with open_staging(tmp_path) as staging:
        staging.run("CREATE TABLE keys AS SELECT range::VARCHAR AS id FROM range(750000)")
        for megabytes in (32, 36, 40):
            staging.run(f"SET memory_limit = '{megabytes}MB'")
            assert staging.run(query) == [(750_000,)]


def test_other_failures_are_not_disguised(tmp_path):
    with pytest.raises(duckdb.CatalogException), open_staging(tmp_path) as staging:
        staging.run("FROM nowhere")
