import asyncio
import os
import signal
import threading
from contextlib import closing

import psutil
import pytest
from server.served import alive, until

from hoptrail.server import pool as pools
from hoptrail.server.pool import Pool, RequestError

RELEASE = threading.Event()


def work(job, arguments):
    if job == "forever":
        sum(range(10**15))  # one call into C, which no Python handler could interrupt
    if job == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if job == "held":
        RELEASE.wait(120)
    return 200, f"{os.getpid()} {arguments.get('text', '')}".encode()


def run(scenario, seconds=120):
    async def main(pool):
        async with pool.lifespan():
            await scenario(pool)

    with closing(Pool(work, 1, seconds, 4)) as pool:
        asyncio.run(main(pool))


async def worker(pool):
    return psutil.Process(int(await pool.call("pid")))


def test_the_time_limit_ends_the_work_and_another_worker_follows():
    async def scenario(pool):
        first = await worker(pool)
        with pytest.raises(RequestError, match="time limit of 1 s") as refused:
            await pool.call("forever")
        assert refused.value.status == 504 and until(lambda: not alive(first))
        assert await worker(pool) != first
        assert pool.lost == {"time_limit": 1}

    run(scenario, seconds=1)


def test_a_worker_that_dies_at_work_costs_one_request():
    async def scenario(pool):
        with pytest.raises(RequestError, match="died") as refused:
            await pool.call("die")
        assert refused.value.status == 500 and alive(await worker(pool))

    run(scenario)


@pytest.mark.parametrize("noticed", [False, True])
def test_a_worker_that_died_while_idle_costs_no_request(noticed):
    async def scenario(pool):
        first = await worker(pool)
        first.kill()
        until(lambda: not alive(first))
        if noticed:
            await asyncio.sleep(0.01)
        assert await worker(pool) != first

    run(scenario)


def test_a_caller_that_leaves_hands_its_reply_to_nobody():
    async def scenario(pool):
        first = await worker(pool)
        first.suspend()
        leaving = asyncio.create_task(pool.call("echo", text="one" * 500_000))
        await asyncio.sleep(0.01)
        leaving.cancel()
        first.resume()
        assert (await pool.call("echo", text="two")).split()[1] == b"two"
        assert pool.requests == 0

    run(scenario)


def test_a_pool_that_can_make_no_worker_says_so():
    async def scenario(pool):
        first = await worker(pool)
        for process in (first.parent(), first):
            process.kill()
            until(lambda process=process: not alive(process))
        with pytest.raises(RequestError, match="No worker"):
            await pool.call("pid")
        assert not pool.healthy

    run(scenario)


def test_where_forking_is_not_safe_a_thread_works(monkeypatch):
    async def scenario(pool):
        assert (await worker(pool)).pid == os.getpid()
        for job, status in (("held", 504), ("pid", 503)):  # the second waits behind the first
            with pytest.raises(RequestError) as refused:
                await pool.call(job)
            assert refused.value.status == status
        RELEASE.set()
        assert (await pool.call("echo", text="two")).split()[1] == b"two"

    monkeypatch.setattr(pools, "can_fork", lambda: False)
    run(scenario, seconds=0.5)
