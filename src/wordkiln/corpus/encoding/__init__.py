"""From batches to word ids."""
