"""The metrics core."""
