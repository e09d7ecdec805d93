"""Networks and runs as plain data, and files that are written whole or not at all."""
