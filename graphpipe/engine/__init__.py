"""Plans, runs, caches and publishes stages. It knows none of them by name."""
