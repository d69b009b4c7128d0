"""The HTTP application: its routes, page, errors and OpenAPI description, run by uvicorn."""

from __future__ import annotations

import math
import signal
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from hoptrail.installation import VERSION
from hoptrail.server import routes, steering
from hoptrail.server.guard import Access, Guard, error_response
from hoptrail.server.jobs import FAILED
from hoptrail.server.metrics import Metrics, MetricsMiddleware
from hoptrail.server.pool import Pool, RequestError

_PAGE = Path(__file__).parent / "page"
_MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_GRACE_SECONDS = 30  # beyond the time limit for a request's wait, and that for its job
_KEEP_ALIVE_SECONDS = 75  # longer than proxies keep an idle connection
_NOT_JSON = "The body is not a JSON object. Send one, with Content-Type: application/json."
_FRAMEWORK_ERRORS = {
    400: (422, _NOT_JSON),
    404: (404, "There is no such route. /openapi.json lists them."),
    405: (405, "This route does not take that method. /openapi.json lists those that it does."),
}
_REFERENCE = 'a name, a number, true, false, {"id": ...} or {"value": ...}'


class _PageFiles(StaticFiles):
    """Serves the page under fixed media types.

    The platform's may be wrong, as in Windows's registry, and a browser then runs no module.
    """

    def file_response(self, full_path: Any, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(full_path, *arguments, **keywords)
        suffix = Path(full_path).suffix
        response.headers["Content-Type"] = _MEDIA_TYPES.get(suffix, "text/plain; charset=utf-8")
        return response


def application(
    pool: Pool, summary: dict[str, Any], access: Access, corrections: Path | None
) -> ASGIApp:
    """Build the ASGI application: every route and the page, behind the guard and the metrics."""
    app = FastAPI(
        title="hoptrail",
        summary="Answers from a knowledge graph, each with its plan, triples and SPARQL.",
        version=VERSION,
        docs_url=None,  # both viewers load their scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        lifespan=pool.lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    for kind in (RequestError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _handle_error)
    metrics = Metrics(pool)
    app.include_router(routes.asking_routes(pool, metrics))
    app.include_router(routes.graph_routes(pool, summary | {"corrections": bool(corrections)}))
    app.include_router(steering.steering_routes(pool))
    applied = summary["corrections_apply"]
    app.include_router(routes.correcting_routes(pool, metrics, corrections, applied))
    app.include_router(routes.monitoring_routes(pool, metrics))
    app.mount("/page", _PageFiles(directory=_PAGE, check_dir=False))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", media_type=_MEDIA_TYPES[".html"])

    description = app.openapi()  # which the app keeps, and serves
    if access.token:
        description["components"]["securitySchemes"] = {
            "token": {"type": "http", "scheme": "bearer"}
        }
        description["security"] = [{"token": []}]
        description["paths"]["/healthz"]["get"]["security"] = []
    return MetricsMiddleware(Guard(app, access), metrics, frozenset([*description["paths"], "/"]))


def run(app: ASGIApp, listener: socket.socket, seconds: float, ready: Callable[[], None]) -> None:
    """Serve until SIGTERM or Ctrl+C, then let running requests finish, and return."""
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            lifespan="on",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=math.ceil(2 * seconds + _GRACE_SECONDS),
        )
    )
    # Once it has stopped, uvicorn raises the signal again for the handler that it found.
    main = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if main else ()
    before = {number: signal.signal(number, server.handle_exit) for number in stops}
    try:
        ready()
        server.run([listener])
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


async def _handle_error(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestError):
        return error_response(error.status, error.detail)
    if isinstance(error, RequestValidationError):
        return error_response(422, _validation_message(error))
    if isinstance(error, HTTPException):
        status, detail = _FRAMEWORK_ERRORS.get(error.status_code, (error.status_code, FAILED))
        return error_response(status, detail, error.headers)
    return error_response(500, FAILED)


def _validation_message(error: RequestValidationError) -> str:
    """Describe the first fault in a sentence that names the field but not its content."""
    fault = error.errors()[0]
    path, message = list(fault["loc"][1:]), fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "json_invalid" or not (path or fault["type"] == "value_error"):
        return _NOT_JSON
    if fault["type"] == "model_attributes_type":
        message = 'it should be an object, such as {"question": "..."}'
    # Pydantic goes on to name each kind of value that it tried.
    if "id" in path[:-1] and not {"topics", "answers"} & set(path):
        path = path[: path.index("id") + 1]
        message = f"it should be a whole number, or {message.removeprefix('Input should be ')}"
    for field in ("topics", "answers"):
        if field in path[:-1]:
            path = path[: path.index(field) + 2]
            message = message if "too_long" in fault["type"] else f"it should be {_REFERENCE}"
    if path[:1] == ["value"]:
        path, message = path[:1], f"it should be {_REFERENCE}"
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    subject = f'"{place.lstrip(".")}"' if path else "The request"
    if fault["type"] == "missing":
        return f"{subject} is missing. /openapi.json describes the request."
    return f"{subject} cannot be used: {message[:1].lower()}{message[1:]}."
