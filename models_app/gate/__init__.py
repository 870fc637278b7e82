"""The approval gate: which tool calls are denied, which are allowed, and which wait for a person."""
