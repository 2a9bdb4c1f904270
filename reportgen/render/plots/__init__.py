"""Panels: each function turns stored numbers into one drawing, with the words that explain it."""
