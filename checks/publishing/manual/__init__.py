"""The parts of the manual that the package writes: python -m checks.publishing.manual [--check] [PATH ...]"""
