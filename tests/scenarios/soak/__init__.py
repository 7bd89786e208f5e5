"""Random changes and faults on a real API server, with the gate's promises checked throughout."""
