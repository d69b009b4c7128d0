"""The HTTP routes. Workers send finished JSON, which is passed on unparsed."""

import asyncio
import json
import logging
import re
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import generate_latest

from hoptrail.answering.answerer import declined_answer
from hoptrail.errors import HoptrailError
from hoptrail.questions.corrections import add_corrections, correction_line
from hoptrail.questions.fields import MAX_CHARACTERS
from hoptrail.questions.record import Question
from hoptrail.server import schemas
from hoptrail.server.metrics import Metrics
from hoptrail.server.pool import Pool, RequestError

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"
_MOST_BATCH_BYTES = 128 * 2**20
# The first match is the answer's own: quotes in a string are escaped, and no object precedes it.
_STATUS = re.compile(rb'"status":"(\w+)"')

_log = logging.getLogger("hoptrail")

_MEANINGS = {
    401: "The token is missing or wrong",
    403: "Another site, or not allowed",
    408: "The body came too slowly",
    413: "The body is too large",
    422: "The request cannot be used as it is",
    500: "The server failed",
    503: "The server is busy; see Retry-After",
    504: "The time limit was reached",
}


def _problems(meanings: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": schemas.Problem, "description": why} for code, why in meanings.items()}


JOB_ERRORS = _problems(_MEANINGS)
ACCESS_ERRORS: dict[int | str, Any] = {code: JOB_ERRORS[code] for code in (401, 403)}


def json_response(text: bytes) -> Response:
    return Response(text, media_type="application/json")


def asking_routes(pool: Pool, metrics: Metrics) -> APIRouter:
    """Make the routes that answer questions."""
    router = APIRouter(responses=JOB_ERRORS)

    def counted(answer: bytes) -> bytes:
        if status := _STATUS.search(answer):
            metrics.answers.labels(status[1].decode()).inc()
        return answer

    @router.post("/v1/ask", response_model=schemas.Answer)
    async def ask(question: schemas.Question) -> Response:
        """Answer a question, with its plan, triples and query. Declining is a 200 too."""
        return json_response(counted(await pool.call("ask", **question.arguments())))

    @router.post("/v1/ask/batch", response_model=schemas.Answers)
    async def ask_batch(batch: schemas.Batch, request: Request) -> Response:
        """Answer several. One that is blank, has an unknown topic or fails gets `no_answer`."""
        waiting, answers, size = enumerate(batch.questions), [b""] * len(batch.questions), 0

        async def answer_remaining() -> None:
            """Queue again for each question, so that other requests take their turns between."""
            nonlocal size
            for place, question in waiting:
                if size > _MOST_BATCH_BYTES or await request.is_disconnected():
                    return
                answers[place] = counted(await _answer_or_reason(pool, question, place))
                size += len(answers[place])

        with pool.admitted():
            await asyncio.gather(*(answer_remaining() for _ in range(pool.workers)))
        if size > _MOST_BATCH_BYTES:
            limit = f"{_MOST_BATCH_BYTES >> 20} MB"
            raise RequestError(
                422, f"The answers are over the limit of {limit}. Send smaller batches."
            )
        if not all(answers):
            raise RequestError(408, "The client left before its batch was answered.")
        return json_response(b'{"answers":[' + b",".join(answers) + b"]}")

    return router


async def _answer_or_reason(pool: Pool, question: schemas.Question, place: int) -> bytes:
    arguments = question.arguments()
    arguments["id"] = arguments["id"] or str(place + 1)
    try:
        return await pool.run("ask", **arguments)
    except RequestError as rejected:
        answer = declined_answer(Question(arguments["id"], question.question), rejected.detail)
        return json.dumps(answer.to_json(), separators=(",", ":")).encode()


def graph_routes(pool: Pool, summary: dict[str, Any]) -> APIRouter:
    """Make the routes that tell what the graph holds."""
    router, summary_text = APIRouter(), json.dumps(summary).encode()

    @router.get("/v1/names", response_model=schemas.Matches, responses=JOB_ERRORS)
    async def search_names(
        q: Annotated[str, Query(max_length=MAX_CHARACTERS, description="A name, or its start.")],
        limit: Annotated[int, Query(ge=1, le=schemas.MOST_NAMES)] = 10,
    ) -> Response:
        """Find nodes by name or id. The last word may be unfinished."""
        return json_response(await pool.call("names", text=q, limit=limit))

    @router.post("/v1/nodes", response_model=schemas.Nodes, responses=JOB_ERRORS)
    async def describe_nodes(wanted: schemas.Ids) -> Response:
        """Names for ids."""
        return json_response(await pool.call("nodes", ids=wanted.ids))

    @router.get("/v1/graph", response_model=schemas.Summary, responses=ACCESS_ERRORS)
    async def describe_graph() -> Response:
        """The graph's counts, types and relations, and example questions."""
        return json_response(summary_text)

    return router


def correcting_routes(pool: Pool, metrics: Metrics, path: Path | None, applied: bool) -> APIRouter:
    """Make the route that takes corrections."""
    router = APIRouter(responses=JOB_ERRORS)

    @router.post("/v1/corrections", response_model=schemas.Saved)
    async def correct(correction: schemas.Correction) -> dict[str, Any]:
        """Keep the right answer to a question. It is on the disk before the reply is sent."""
        if path is None:
            raise RequestError(
                403, "This server takes no corrections. Start it with --corrections FILE."
            )
        with pool.admitted():  # until it is saved, or requests could pile up behind a slow disk
            record = json.loads(await pool.run("correction", **correction.arguments()))
            try:
                await asyncio.to_thread(add_corrections, path, correction_line(record))
            except (HoptrailError, OSError) as error:
                _log.error("%s", error)
                raise RequestError(
                    500, "The correction could not be saved. The server's log has the cause."
                ) from error
        metrics.corrections.inc()
        count = len(record.get("rows", record["answers"]))
        return {"saved": True, "question": record["question"], "count": count, "applied": applied}

    return router


def monitoring_routes(pool: Pool, metrics: Metrics) -> APIRouter:
    """Make the routes for health and metrics. They need no worker, so they answer under load."""
    router = APIRouter()

    @router.head("/healthz", include_in_schema=False)  # as some load balancers ask
    @router.get(
        "/healthz",
        response_model=schemas.Health,
        responses=_problems({403: "Another site", 503: "No worker can be started"}),
    )
    async def health() -> Response:
        """Whether the server can answer. It listens only once the model is ready."""
        if not pool.healthy:
            raise RequestError(503, "No worker can be started. Restart the server.")
        return json_response(b'{"status":"ok"}')

    @router.get(
        "/metrics",
        response_class=Response,
        responses={200: {"content": {"text/plain": {}}}, **ACCESS_ERRORS},
    )
    async def report_metrics() -> Response:
        """Counts and times, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=_PROMETHEUS_TEXT)

    return router
