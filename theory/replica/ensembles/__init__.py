"""One potential for each way of learning, and what the ensembles share."""
