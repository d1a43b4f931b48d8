"""Runs on disk, and telling one run from another."""
