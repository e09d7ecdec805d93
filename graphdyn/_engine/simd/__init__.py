"""The vector type that kernels work on, with its elementary functions, tables and random numbers."""
