"""Ways to take a step: the interface in `base`, the chooser in `choose`, and a file for each family."""
