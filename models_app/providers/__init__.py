"""Who serves models: presets, keys, facts, discovery and the calls themselves."""
