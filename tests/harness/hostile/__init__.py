"""Sources that are built to exhaust or to mislead whoever reads them."""
