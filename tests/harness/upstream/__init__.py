"""The servers that sources are read from, each on loopback."""
