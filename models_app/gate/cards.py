def close_abandoned() -> None:
    """At the start nobody is waiting for an answer, whatever the database says."""
