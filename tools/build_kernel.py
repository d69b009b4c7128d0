"""Hatchling's build hook, which compiles the store's kernel in place with Cython.

Without a C compiler the build goes on, and the package uses its portable kernel.
"""

import sysconfig
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from setuptools import Distribution, Extension

MODULE = "hoptrail.store.kernel.compiled"
SOURCE = Path(__file__).resolve().parents[1].joinpath("src", *MODULE.split(".")).with_suffix(".pyx")
BUILT = SOURCE.with_suffix(sysconfig.get_config_var("EXT_SUFFIX"))


def compile_kernel():
    """Put the compiled kernel beside its source, or leave none there if that fails."""
    if BUILT.exists() and BUILT.stat().st_mtime > SOURCE.stat().st_mtime:
        return
    BUILT.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        # -g0 and -O1 build three times as fast, and MSVC passes over the first.
        extension = Extension(MODULE, [str(SOURCE)], extra_compile_args=["-g0", "-O1"])
        (extension,) = cythonize([extension], build_dir=folder, quiet=True)
        extension.optional = True
        command = Distribution({"ext_modules": [extension]}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = folder
        command.ensure_finalized()
        command.run()
        if (made := Path(command.get_ext_fullpath(MODULE))).exists():
            BUILT.write_bytes(made.read_bytes())


class KernelHook(BuildHookInterface):
    def initialize(self, version, build_data):
        compile_kernel()
        if BUILT.exists():
            build_data["artifacts"].append(BUILT.name)
            build_data |= {"pure_python": False, "infer_tag": True}
