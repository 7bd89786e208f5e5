"""`make bench`. docs/performance.md describes each case."""
