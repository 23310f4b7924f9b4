"""A wrapped command: its process, its output and its other signs of life."""
