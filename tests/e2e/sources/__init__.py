"""Every kind of source, on real servers where there is one to run."""
