"""The master stability function: Laplacian modes, and finding where they are stable."""
