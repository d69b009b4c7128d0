"""Replacing a graph that is open, under Windows's rule that an open file cannot be moved."""

import gc
import os
from contextlib import suppress
from pathlib import Path

import pytest

import hoptrail

pytestmark = pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's /proc")


def open_files():
    lines = Path("/proc/self/maps").read_text().splitlines()
    paths = [line.split(maxsplit=5)[-1] for line in lines]
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            paths.append(str(descriptor.readlink()))
    return [Path(path) for path in paths if path.endswith((".npy", "names"))]


@pytest.fixture(autouse=True)
def _as_on_windows(monkeypatch):
    def refusing(call):
        def checked(path, *others, **options):
            folder = options.get("dir_fd")
            whole = Path(path) if folder is None else Path(f"/proc/self/fd/{folder}", path)
            resolved = whole.resolve()
            if any(file.is_relative_to(resolved) for file in open_files()):
                raise PermissionError(13, "The file is in use", str(path))
            return call(path, *others, **options)

        return checked

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))


def imported(folder, name):
    (folder / "g.txt").write_text(f"{name}|knows|Zed\n")
    graph = hoptrail.import_graph(folder / "g.txt", folder / "graph")
    assert graph.names.exact(name)
    return graph


def test_an_open_graph_is_replaced_and_its_files_go_once_it_is_closed(tmp_path):
    graphs = {name: imported(tmp_path, name) for name in ("Ann", "Bo", "Cy")}
    assert len(list(tmp_path.glob("graph/**/targets.npy"))) == 3
    assert all(graph.names.exact(name) for name, graph in graphs.items())
    assert hoptrail.open_graph(tmp_path / "graph").names.exact("Cy")

    graphs.clear()
    gc.collect()
    imported(tmp_path, "Di")
    assert list(tmp_path.glob("graph/**/targets.npy")) == [tmp_path / "graph" / "targets.npy"]
    assert {path.name for path in tmp_path.iterdir()} == {"g.txt", "graph"}


def test_a_users_file_is_still_never_deleted(tmp_path):
    graphs = [imported(tmp_path, name) for name in ("Ann", "Bo")]
    (tmp_path / "graph" / "notes.txt").write_text("mine")
    with pytest.raises(hoptrail.InputError, match=r"would delete: notes\.txt\."):
        imported(tmp_path, "Cy")
    assert graphs[1].names.exact("Bo")
