"""Problems from files. A reader takes a file's only reading, or says which argument to give."""
