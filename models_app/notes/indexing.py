async def keep_indexed() -> None:
    """Runs for as long as the server does."""
