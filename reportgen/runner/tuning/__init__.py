"""What to fit and how to choose, written as rounds of jobs. Nothing here knows where they run."""
