"""Readers for graphs, contact lists and tables of numbers."""

from .contacts import read_contacts
from .graph_files import inspect, read
from .grid import read_numbers, read_table
from .reading import Reading

__all__ = ["Reading", "inspect", "read", "read_contacts", "read_numbers", "read_table"]
