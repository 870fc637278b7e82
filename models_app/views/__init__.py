"""Pages and their fragments. Each module names its own URLs."""
