"""Which edges are on when: the interface in `base`, the chooser in `choose`, and a file for each kind."""
