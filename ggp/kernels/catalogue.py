"""Lists the kernels. It reads their source, since importing them all would take a second."""

import importlib.metadata
import os
import re
from functools import cache
from typing import Any, NamedTuple

from ggp.kernels.processor import machine_code_entry
from ggp.system.cache import CacheEntry, all_modules, source_of

_KERNEL = re.compile(r"^@(?:kernel|Sweep)\ndef (\w+)", re.MULTILINE)
_version = cache(importlib.metadata.version)


class Kernel(NamedTuple):
    module: str
    name: str

    def entry(self) -> CacheEntry[bytes]:
        return machine_code_entry(self.module, self.name, _version("numba"), os.environ.get("NUMBA_BOUNDSCHECK"))

    def function(self) -> Any:
        return getattr(importlib.import_module(self.module), self.name)


@cache
def kernels(*beginnings: str) -> list[Kernel]:
    """Those of the modules whose names begin so, in that order. With "" it gives all."""
    modules = dict.fromkeys(module for each in beginnings for module in all_modules() if module.startswith(each))
    return [Kernel(module, name) for module in modules for name in _KERNEL.findall(source_of(module))]
