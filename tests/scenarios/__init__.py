"""What `make demo`, `make playground` and `make marketplace` run."""
