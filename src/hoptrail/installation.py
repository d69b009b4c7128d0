"""This version, and what an install for answering alone lacks; see docs/installing.md."""

from collections.abc import Iterator
from contextlib import contextmanager

from hoptrail.errors import HoptrailError

VERSION = "0.1.0"

_LEFT_OUT = {"import": "duckdb pyarrow scipy sqlalchemy", "train": "torch transformers"}


@contextmanager
def explaining_missing_libraries() -> Iterator[None]:
    """Turn the failed import of a library that `hoptrail-answering` leaves out into a message.

    Raises:
        HoptrailError: It names the library, and says how to get it.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        for use, libraries in _LEFT_OUT.items():
            if library in libraries.split():
                raise HoptrailError(
                    f"this needs {library}, which an install for answering alone leaves out.\n"
                    f"It answers from a graph that was imported elsewhere, and with a model that "
                    f"was trained elsewhere. To {use} here, run: pip install {libraries}"
                ) from error
        raise
