"""Times whole commands beside their peers. Run `python -m benchmarks --help` in the checkout."""
