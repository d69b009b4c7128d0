"""Make a base the one that the package ships: python tools/pack_base.py BASE."""

import sys
from pathlib import Path

from hoptrail.model.base import SHIPPED, pack_base

if __name__ == "__main__":
    pack_base(Path(sys.argv[1]), SHIPPED)
