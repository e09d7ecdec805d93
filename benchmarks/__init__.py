"""Every public feature, timed beside a peer. docs/speed.md has the method and the table."""
