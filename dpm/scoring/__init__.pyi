from .candidates import placements

__all__ = ["placements"]
