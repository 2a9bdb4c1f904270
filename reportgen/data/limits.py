"""How much data is accepted. Each limit is checked before the memory that it guards is taken."""

MOST_CLASSES = 5_000
MOST_COLUMNS = 50_000
MOST_EXPANDED_BYTES = 4 * 2**30
MOST_WORKBOOK_BYTES = 2**30
MOST_SHEET_CELLS = 50_000_000
MOST_TYPED_CELLS = 1_000_000_000
"""Of a Parquet file, where a few bytes can stand for any number of equal cells."""

MOST_EXPANSION = 200
"""Real tables shrink to between a half and a fiftieth. The ratio counts only above `FREE_EXPANDED_BYTES`."""
FREE_EXPANDED_BYTES = 256 * 2**20
