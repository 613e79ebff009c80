"""wordkiln beside other tools, side by side in one run."""
