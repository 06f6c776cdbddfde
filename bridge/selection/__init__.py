"""Selection by coverage: boxes vote for the boxes they overlap, and facility location picks."""
