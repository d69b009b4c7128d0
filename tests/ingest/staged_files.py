"""Stage one file or frame, without mapping it to facts."""

from contextlib import ExitStack

from hoptrail.description.read_options import ReadOptions
from hoptrail.ingest.files.messages import Origin, ReadLog
from hoptrail.ingest.files.unpacking import memory_file, open_zip
from hoptrail.ingest.sources.delimited import text_grid
from hoptrail.ingest.sources.frames import read_frame, read_parquet
from hoptrail.ingest.sources.workbook.reader import read_sheets
from hoptrail.ingest.tables.layout.detection import find_layout
from hoptrail.ingest.tables.loading import stage_table


def stage_file(staging, name, content, **options):
    origin = Origin(name, ReadOptions(**options), ReadLog())
    file = memory_file(content if isinstance(content, bytes) else content.encode(), name, origin)
    if name.endswith(".xlsx"):
        with ExitStack() as stack:
            [grid] = read_sheets(file, open_zip(file, stack))
    else:
        grid = read_parquet(file) if name.endswith(".parquet") else text_grid(file)
    return stage_table(staging, find_layout(grid))


def stage_frame(staging, frame, into=None):
    grid = read_frame(frame, Origin("the frame", ReadOptions(), ReadLog()))
    return stage_table(staging, find_layout(grid), into)


def staged_rows(staging, table):
    return staging.run(f"SELECT * EXCLUDE (line) FROM {table.sql} ORDER BY line")
