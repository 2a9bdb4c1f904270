"""The way from a spec to a written report, which the command and the Python function share."""
