"""Telling whether stored rows are those of the sweep at hand."""
