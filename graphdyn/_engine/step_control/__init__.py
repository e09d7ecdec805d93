"""Choosing each step: by its estimated error, by gates, and by switches in time."""
