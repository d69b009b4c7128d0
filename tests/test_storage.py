import errno
import json
import subprocess
import sys

import pytest

from hoptrail import storage
from hoptrail.errors import HoptrailError, InputError


def save(target, text, kind="model", version=2):
    with storage.replace_folder(target, kind, version) as folder:
        (folder / "inner").mkdir()
        (folder / "inner" / "data").write_text(text)


def load(target):
    return (storage.open_folder(target, "model", 2) / "inner" / "data").read_text()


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
        storage.replace_folder(target, "model", 2),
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
with storage.replace_folder(pathlib.Path({str(target)!r}), "model", 2) as folder:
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
        (lambda out: save(out, "x", version=3), "Upgrade hoptrail"),
        (lambda out: save(out, "x", version=1), "Make the model again"),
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
