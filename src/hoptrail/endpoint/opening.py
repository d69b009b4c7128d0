"""Open an endpoint, with a cached survey or a new one."""

from __future__ import annotations

import hashlib
import logging
import re
import shutil
from pathlib import Path

from hoptrail import storage
from hoptrail.description.tables import Description
from hoptrail.endpoint.client.connection import Connection
from hoptrail.endpoint.client.paging import Pager
from hoptrail.endpoint.graph import EndpointGraph
from hoptrail.endpoint.survey.stored import Survey
from hoptrail.errors import InputError

QUICK_SURVEY = 60.0  # seconds: a slower one is not repeated unasked

logger = logging.getLogger("hoptrail")


def open_endpoint(url: str, description: Description | None = None) -> EndpointGraph:
    """Open the graph behind a query URL, and survey it unless the cache has a usable survey.

    Args:
        url: It takes SPARQL queries, and may name graphs by `default-graph-uri`.
        description: Its `endpoint` table sets the time limits and caps.

    Returns:
        A graph whose triples stay on the server.

    Raises:
        InputError: The URL or the credentials are wrong, or the graph is empty.
        EndpointError: The server failed.
    """
    description = description or Description()
    connection = Connection(url, description.endpoint)
    pager = Pager(connection)
    connection.client.seconds = description.endpoint.survey_seconds
    size, folder = pager.count("?s ?p ?o"), _folder(connection, description)
    survey = _usable(folder, size)
    if survey is None:
        from hoptrail.endpoint.survey.build import build_survey

        with storage.locked(folder):
            # Another process may have surveyed it while this one waited.
            if (survey := _usable(folder, size)) is None:
                logger.info(
                    "Surveying %s, of %s triples. Later commands reuse the survey.",
                    connection.name,
                    f"{size:,}",
                )
                shutil.rmtree(folder, ignore_errors=True)
                build_survey(pager, description, size, folder)
                survey = Survey(folder, size)
    if not survey.current:
        logger.warning(
            "%s has changed since its names were indexed, so new names are not found. "
            "Run `hoptrail cache --clear` on it to survey it again.",
            connection.name,
        )
    connection.client.seconds = description.endpoint.seconds
    pager.relabels = survey.record.relabels
    return EndpointGraph(pager, survey, description)


def _folder(connection: Connection, description: Description) -> Path:
    """Return the survey's place in the cache, which depends on every setting that shapes it."""
    settings = (connection.identity, description.import_key(), description.endpoint.most_names)
    host = re.sub(r"[^\w.]+", "-", connection.name.split("/")[2].partition("?")[0])
    digest = hashlib.sha256(ascii(settings).encode()).hexdigest()
    return storage.cache_folder() / f"{host[:40]}-{digest[:16]}"


def _usable(folder: Path, size: int) -> Survey | None:
    """Return the stored survey, unless it is missing, damaged, or outdated and quick to repeat."""
    try:
        survey = Survey(folder, size)
    except InputError:
        return None
    return survey if survey.current or survey.record.seconds > QUICK_SURVEY else None
