"""What a column of cells means: words, numbers or dates."""
