"""What a user can do right now, derived from slots and model health."""
