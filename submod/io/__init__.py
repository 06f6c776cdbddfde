"""Coverage problems from files. A reader takes a file's only reading, or raises a `Doubt`."""
