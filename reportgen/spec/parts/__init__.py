"""The parts of a spec. Each key's docstring is its description in `reportgen schema`."""
