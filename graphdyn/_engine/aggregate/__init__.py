"""Sums over edges: the interface in `base`, the chooser in `choose`, and a file for each way."""
