"""Finding all the objects of one photo that are like a few examples in it."""
