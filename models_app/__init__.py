"""Everything that capsite does. docs/architecture.md has the map."""
