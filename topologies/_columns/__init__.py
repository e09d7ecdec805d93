"""What the columns of a table mean, in a file or in a DataFrame."""
