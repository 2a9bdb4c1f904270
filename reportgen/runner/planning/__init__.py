"""From the spec to a plan, or else to every mistake in it. Nothing here fits a model."""
