"""Which fits a model needs, and how its settings are chosen. Nothing here knows where fits run."""
