"""Expressions: a traced function as a graph of elementary steps, and what can be read off it."""
