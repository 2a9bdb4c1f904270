"""Seeds come from names, never from the order of execution, so one model cannot move another's numbers."""

import hashlib
import json


def derive_seed(seed: int, *names: str | int) -> int:
    """A seed for the step with these names, below 2**31 so that every library takes it."""
    digest = hashlib.sha256(json.dumps([seed, *map(str, names)]).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1
