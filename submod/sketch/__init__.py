"""One byte for each entry of a large dense matrix, to spare reading it. See README.md."""
