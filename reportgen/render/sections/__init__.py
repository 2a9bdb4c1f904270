"""One module for each section of the report: each turns results into parts."""
