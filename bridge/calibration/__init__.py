"""From the votes that a pick explains to its box and its probability, fitted on annotations."""
