"""Private notes, and searching them."""
