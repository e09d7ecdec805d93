"""The engine: it turns a system into lists of compiled kernel calls, and runs batches through them."""
