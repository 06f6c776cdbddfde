"""Coverage problems from files: edge lists, Matrix Market, GraphML and OR-Library."""
