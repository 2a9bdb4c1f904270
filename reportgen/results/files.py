"""The files of a report's folder, and the marks by which a later build knows them."""

FILE_NAME = "results.json"
FILES = {
    "html": "report.html",
    "pdf": "report.pdf",
    "md": "report.md",
    "predictions": "predictions.csv",
    "json": FILE_NAME,
}
"""By format."""

STAMP = "reportgen results sha256:"
"""Stands in each document's plain bytes, before the hash of its results.json."""
PREDICTION_COLUMNS = ("dataset", "model", "repeat", "fold", "row", "truth", "prediction", "score")
"""What the header of predictions.csv starts with."""
