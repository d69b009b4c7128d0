import errno
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hoptrail import storage
from hoptrail.errors import HoptrailError, InputError


def stored_format(kind="model", version=2):
    return storage.Format(kind, (lambda folder: None,) * (version - 1))


def save(target, text, **format):
    with stored_format(**format).replace(target) as folder:
        (folder / "inner").mkdir()
        (folder / "inner" / "data").write_text(text)


def load(target):
    return (stored_format().open(target).path / "inner" / "data").read_text()


def set_version(target, version):
    manifest = json.loads((target / "hoptrail.json").read_text())
    (target / "hoptrail.json").write_text(json.dumps(manifest | {"format": version}))


@pytest.fixture
def target(tmp_path):
    save(tmp_path / "out", "first")
    return tmp_path / "out"


def test_a_folder_is_replaced_and_nothing_is_left_beside_it(target):
    save(target, "second")
    assert load(target) == "second"
    assert list(target.parent.iterdir()) == [target]
    manifest = json.loads((target / "hoptrail.json").read_text())
    assert manifest == {"kind": "model", "format": 2, "files": {"inner/data": 6}}


def test_a_full_disk_is_explained_and_leaves_the_earlier_folder(target):
    with (
        pytest.raises(HoptrailError, match="disk is full") as caught,
        stored_format().replace(target),
    ):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not isinstance(caught.value, InputError)
    assert load(target) == "first"
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize(
    ("renames", "expected"), [(0, "first"), (1, "first"), (2, "second"), (3, "second")]
)
def test_a_kill_at_any_rename_leaves_a_whole_folder(target, renames, expected):
    program = f"""
import itertools, os, pathlib
from hoptrail import storage
count, rename = itertools.count(), pathlib.Path.rename
def die(*paths):
    if next(count) == {renames}:
        os._exit(9)
    rename(*paths)
pathlib.Path.rename = die
with storage.Format("model").replace(pathlib.Path({str(target)!r})) as folder:
    (folder / "inner").mkdir()
    (folder / "inner" / "data").write_text("second")
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == (9 if renames < 3 else 0)
    assert load(target) == expected
    save(target, "third")
    assert list(target.parent.iterdir()) == [target]


def test_the_lock_admits_one_process_at_a_time(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")
    program = f"""
import pathlib, time
from hoptrail import storage
counter = pathlib.Path({str(counter)!r})
for _ in range(25):
    with storage.locked(counter):
        seen = int(counter.read_text())
        time.sleep(0.002)
        counter.write_text(str(seen + 1))
"""
    processes = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert counter.read_text() == "75"


def test_what_is_not_ours_is_never_replaced(tmp_path, target):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        save(tmp_path, "x")
    with pytest.raises(InputError, match="is a file"):
        save(tmp_path / "notes.txt", "x")
    with pytest.raises(InputError, match="part of its path is a file"):
        save(tmp_path / "notes.txt" / "out", "x")
    with pytest.raises(InputError, match="holds a model, not a graph"):
        save(target, "x", kind="graph")
    (target / "inner" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"would delete: inner/notes\.txt"):
        save(target, "x")
    assert load(target) == "first"


def test_a_link_to_a_folder_stays_a_link(target):
    link = target.parent / "link"
    link.symlink_to(target)
    save(link, "second")
    assert link.is_symlink()
    assert load(target) == "second"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda out: (out / "inner/data").write_text("fi"), "inner/data has 2 bytes, not 5"),
        (lambda out: (out / "inner/data").unlink(), "inner/data is missing"),
        (lambda out: (out / "hoptrail.json").write_text("[1"), "cannot be understood"),
        (lambda out: (out / "hoptrail.json").unlink(), "is not a hoptrail model"),
        (lambda out: out.rename(out.parent / "moved"), "does not exist"),
        (lambda out: save(out, "x", version=3), "format 3.*up to format 2.\nUpgrade hoptrail"),
        (lambda out: set_version(out, 0), "Make the model again"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(target, damage, message):
    damage(target)
    with pytest.raises(InputError, match=message):
        load(target)


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "new" / "report.txt"
    with storage.replace_file(path) as draft:
        draft.write_text("first")
    with pytest.raises(KeyboardInterrupt), storage.replace_file(path) as draft:
        draft.write_text("sec")
        raise KeyboardInterrupt
    assert path.read_text() == "first"
    assert list(path.parent.iterdir()) == [path]
    with pytest.raises(InputError, match="is a folder"), storage.replace_file(tmp_path):
        pass


def test_the_next_save_removes_what_a_killed_one_left(tmp_path):
    path = tmp_path / "report.txt"
    program = f"""
import os, pathlib
from hoptrail import storage
with storage.replace_file(pathlib.Path({str(path)!r})) as draft:
    draft.write_text("half")
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert not path.exists() and list(tmp_path.iterdir())
    with storage.replace_file(path) as draft, draft.open("a") as file:
        file.write("whole")
    assert path.read_text() == "whole"
    assert list(tmp_path.iterdir()) == [path]


def test_writers_of_one_file_do_not_disturb_each_other(tmp_path):
    def write(letter):
        with storage.replace_file(tmp_path / "shared") as draft:
            draft.write_text(letter * 1000)
            assert draft.read_text() == letter * 1000

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, "abcdefgh"))
    assert len(set((tmp_path / "shared").read_text())) == 1
    assert list(tmp_path.iterdir()) == [tmp_path / "shared"]


def rename_key(folder):
    record = folder.read_json("model.json")
    record["size"] = record.pop("width")


def split_record(folder):
    folder.records["profile.json"] = {"size": folder.read_json("model.json").pop("size")}


CURRENT = storage.Format("model", (rename_key, split_record))


@pytest.mark.parametrize(
    ("version", "files"),
    [
        (1, {"model.json": {"name": "m", "width": 3}}),
        (2, {"model.json": {"name": "m", "size": 3}}),
        (3, {"model.json": {"name": "m"}, "profile.json": {"size": 3}}),
    ],
)
def test_every_older_version_opens_as_the_current_one_and_is_not_written(tmp_path, version, files):
    with stored_format(version=version).replace(tmp_path / "out") as folder:
        for name, record in files.items():
            (folder / name).write_text(json.dumps(record))
    before = {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.rglob("*"))}
    opened = CURRENT.open(tmp_path / "out")
    assert opened.read_json("model.json") == {"name": "m"}
    assert opened.read_json("profile.json") == {"size": 3}
    assert {path: path.stat().st_mtime_ns for path in (tmp_path, *tmp_path.rglob("*"))} == before


def test_a_folder_that_cannot_be_migrated_is_reported_as_damaged(tmp_path):
    with stored_format(version=1).replace(tmp_path / "out") as folder:
        (folder / "model.json").write_text("{}")
    with pytest.raises(InputError, match=r"is damaged.*\nMake the model again"):
        CURRENT.open(tmp_path / "out")
