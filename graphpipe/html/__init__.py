"""Self-contained pages with tables and charts. Every build writes one, so nothing heavy is imported."""
