"""How much data is accepted. Each limit is checked before the memory that it guards is taken."""

MOST_CLASSES = 5_000
MOST_COLUMNS = 50_000
LONGEST_LINE = 2**24

MOST_EXPANDED_BYTES = 4 * 2**30
MOST_WORKBOOK_BYTES = 2**30
MOST_EXPANSION = 200
"""Real tables shrink to between a half and a fiftieth. The ratio counts only above `FREE_EXPANDED_BYTES`."""
FREE_EXPANDED_BYTES = 128 * 2**20

MOST_SPARSE_CELLS = 50_000_000
"""Of a sheet or of JSON rows, where a few far-flung cells make a large table of blanks."""
MOST_PARQUET_CELLS = 500_000_000
"""A few bytes of Parquet can stand for any number of equal cells."""
