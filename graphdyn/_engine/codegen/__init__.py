"""Writing a plan's formulas as kernels, which are all that is compiled for each model."""
