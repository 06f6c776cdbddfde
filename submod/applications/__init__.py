"""Named problems. They use the core, and the core never uses them."""
