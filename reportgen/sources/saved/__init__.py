"""Models that were fitted elsewhere and saved in a file."""

from reportgen.sources.saved.source import SavedSource

__all__ = ["SavedSource"]
