"""Runs fits, here or in other processes, and caches their results. Nothing here changes a result."""
