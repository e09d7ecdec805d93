"""Predicted thresholds of synchrony, set beside measured ones."""
