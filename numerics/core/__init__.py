"""Seeded trials, their statistics and their files. Nothing here knows a student."""
