"""From an image to candidates: the pyramid, responses, score tables and votes."""
