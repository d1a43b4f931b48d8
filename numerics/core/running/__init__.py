"""Who runs a trial, and with which random numbers."""
