"""Peak memory, as the benchmarks measure it."""

from benchmarks.measuring import peak_bytes

__all__ = ["peak_bytes"]
