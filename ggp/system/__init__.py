"""Files, the cache, child processes, cores and memory."""
