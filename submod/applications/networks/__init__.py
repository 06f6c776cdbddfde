"""Coverage problems on graphs: the classic ones by name, and the form that files are read into."""
