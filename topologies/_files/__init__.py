"""Readers for graphs, contact lists and tables of numbers."""

from .contacts import read_contacts
from .formats import inspect, read
from .grid import read_numbers
from .reading import Reading

__all__ = ["Reading", "inspect", "read", "read_contacts", "read_numbers"]
