"""The instruction set that machine code is made for. Processors that have the same one share their compiled code."""

import os
from functools import cache

import llvmlite

from ggp.system.cache import CacheEntry

# Only these extensions of x86-64 are used. With other processors, the base of their kind suffices.
_EXTENSIONS = (
    *("sse3", "ssse3", "sse4.1", "sse4.2", "popcnt"),
    *("avx", "avx2", "fma", "bmi", "bmi2", "lzcnt"),
    *("avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vpopcntdq"),
)


@cache
def processor() -> tuple[str, str, str]:
    """Its triple, name and features, for LLVM. It heeds numba's settings, so that one can try an older processor."""
    import llvmlite.binding as llvm  # it takes 40 MB, which a process that runs no kernel is spared

    if not (triple := llvm.get_process_triple()).startswith("x86_64-"):
        return triple, "generic", ""
    own = "" if os.environ.get("NUMBA_CPU_NAME") == "generic" else llvm.get_host_cpu_features().flatten()
    has = os.environ.get("NUMBA_CPU_FEATURES", own).split(",")
    return triple, "x86-64", ",".join(f"+{name}" for name in _EXTENSIONS if f"+{name}" in has)


def machine_code_entry(maker: str, *content: object) -> CacheEntry[bytes]:
    return CacheEntry(maker, *content, processor(), llvmlite.__version__, with_install=True)
