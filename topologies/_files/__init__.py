"""Readers for graphs, contact lists and tables of numbers."""

from .grid import read_numbers

__all__ = ["read_numbers"]
