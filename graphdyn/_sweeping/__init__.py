"""Many runs as one table: the grid, the workers and the store."""
