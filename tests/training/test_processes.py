"""Two CPU processes under `accelerate launch`. `launched.py` is what they run."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import family
import pytest

import hoptrail

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("launch")


@pytest.fixture(scope="module")
def results(work, small_lm):
    family.write_graph(work / "family.txt")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launch += ["--num_processes", "2", "--main_process_port", str(port)]
    paths = os.pathsep.join(filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [*launch, HERE / "launched.py", work, small_lm],
        env=os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return [json.loads((work / f"{rank}.json").read_text()) for rank in range(2)]


def test_jobs_are_dealt_out_and_all_get_the_results_in_order(results):
    assert results[0]["share"] == results[1]["share"] == [[n, n % 2] for n in range(5)]


@pytest.mark.parametrize("backbone", ["encoder", "causal"])
def test_an_update_equals_that_of_one_process(results, backbone):
    first, second = (result[backbone] for result in results)
    assert first["losses"][0] == pytest.approx(first["losses"][1], rel=1e-5)
    gradient, step = first["gaps"]
    assert gradient < 1e-4
    assert step < 0.02  # Adam's first step magnifies the rounding of gradients near zero
    assert first["sum"] == second["sum"] != 0


def test_an_interrupted_launch_resumes_and_saves_one_model(results, work):
    for result in results:
        before, after = result["resumed"].values()
        assert (len(before), len(after)) == (1, 2) and after[0] == before[0]
    assert hoptrail.ask(work / "family.txt", "Where was Alavex born?", work / "model").entities
    assert not (work / "model.training").exists()
