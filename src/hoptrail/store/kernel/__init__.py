"""The embedded store's inner loops: `compiled` where the install could build it, else `portable`.

Both give the same results, and `portable` documents them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hoptrail.store.kernel import portable

if TYPE_CHECKING:
    kernel = portable
else:
    try:
        kernel = import_module("hoptrail.store.kernel.compiled")
    except ImportError:
        kernel = portable

__all__ = ["kernel"]
