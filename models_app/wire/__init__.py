"""Model requests and replies as plain data, and the dialects that carry them. No Django, no I/O."""
