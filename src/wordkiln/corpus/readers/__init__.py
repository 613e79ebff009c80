"""From files and Python objects to batches of text or tokens."""
