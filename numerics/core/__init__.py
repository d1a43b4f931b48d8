"""Seeded trials, their statistics and their files. Nothing here knows a student."""

from .arguments import (
    MAX_SAMPLES,
    MAX_SEED,
    examples,
    finite,
    generator,
    listed,
    one_of,
    real,
    real_examples,
    seeded,
    switch,
    whole,
)
from .directions import directions
from .errors import NotFound
from .estimate import Estimate, extrapolated, freedom_of, intercept, misfit, misfit_of, stacked
from .running.cluster import cluster
from .running.trials import Trial, repeat
from .running.workers import affordable_jobs, completed, in_parallel, progress, worker_count
from .saving.header import HEADER, Header, location, new_header, read_header
from .sweep import MAX_INPUTS, Grid, sweep
