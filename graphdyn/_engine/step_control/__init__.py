"""What limits a step beside its estimated error: the scale of each variable, gates, and switches in time."""
