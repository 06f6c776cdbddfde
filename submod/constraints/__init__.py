"""Which sets of items are allowed: one module for each kind, and `Limits` for all together."""
