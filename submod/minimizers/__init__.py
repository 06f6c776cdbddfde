"""The least value of a submodular function, with a point of its base polytope as the proof."""
