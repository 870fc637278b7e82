"""Models that run on this machine, with no key and no other program. Nothing here imports Django."""
