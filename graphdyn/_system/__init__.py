"""What a system is: traced models and couplings, layers, and their data matched by label."""
