"""Speed beside fair baselines. Run `python -m benchmarks [NAME ...]` from the checkout."""
