"""A layer's graph as the arrays that kernels read."""
