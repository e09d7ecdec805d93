"""What is computed, as formulas. There is no source text here, so another back end can start from it."""
