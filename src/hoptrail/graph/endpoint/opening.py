"""Open an endpoint, with its catalogue from the cache or from a new survey."""

from __future__ import annotations

import hashlib
import logging
import re
import shutil
from pathlib import Path

from hoptrail import storage
from hoptrail.errors import InputError
from hoptrail.graph.description import Description
from hoptrail.graph.endpoint.catalogue import Catalogue
from hoptrail.graph.endpoint.connection import Connection
from hoptrail.graph.endpoint.graph import EndpointGraph
from hoptrail.graph.endpoint.paging import Pager
from hoptrail.graph.store import cache_folder

QUICK_SURVEY = 60.0  # seconds: a slower one is not repeated unasked

logger = logging.getLogger("hoptrail")


def connect(url: str, description: Description) -> EndpointGraph:
    """See `open_endpoint`."""
    connection = Connection(url, description.endpoint)
    pager = Pager(connection, description.endpoint.page_size)
    size, folder = pager.count("?s ?p ?o", patient=True), _folder(connection, description)
    catalogue = _usable(folder, size)
    if catalogue is None:
        from hoptrail.graph.endpoint.survey import survey

        with storage.locked(folder):
            # Another process may have surveyed it while this one waited.
            if (catalogue := _usable(folder, size)) is None:
                logger.info(
                    "Surveying %s, of %s triples. Later commands reuse the survey.",
                    connection.name,
                    f"{size:,}",
                )
                shutil.rmtree(folder, ignore_errors=True)
                survey(pager, description, size, folder)
                catalogue = Catalogue(folder, size)
    if not catalogue.current:
        logger.warning(
            "%s has changed since its names were indexed, so new names are not found. "
            "Run `hoptrail cache --clear` on it to survey it again.",
            connection.name,
        )
    pager.relabels = catalogue.record.relabels
    return EndpointGraph(pager, catalogue, description)


def _folder(connection: Connection, description: Description) -> Path:
    shaping = (connection.identity, description.import_key(), description.endpoint.most_names)
    host = re.sub(r"[^\w.]+", "-", connection.name.split("/")[2].partition("?")[0])
    digest = hashlib.sha256(ascii(shaping).encode()).hexdigest()
    return cache_folder() / f"{host[:40]}-{digest[:16]}"


def _usable(folder: Path, size: int) -> Catalogue | None:
    try:
        catalogue = Catalogue(folder, size)
    except InputError:
        return None
    return catalogue if catalogue.current or catalogue.record.seconds > QUICK_SURVEY else None
