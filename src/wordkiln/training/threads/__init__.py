"""The back end for one machine: threads that share the weights without locks."""
