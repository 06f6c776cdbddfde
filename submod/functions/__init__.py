"""Set functions. Each is immutable and picklable, and starts states for the algorithms."""
