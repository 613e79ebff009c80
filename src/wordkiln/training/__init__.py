"""The schedule, one driver, and the back ends that it drives."""
