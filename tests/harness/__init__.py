"""Real servers on loopback for plugate's tests, demo and measurements."""
