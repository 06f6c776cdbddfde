"""The weights of the head that finds objects like a few examples in one photo."""
