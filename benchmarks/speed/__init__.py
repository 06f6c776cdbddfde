"""The sections of `python -m benchmarks`, one a module.

A section's docstring is its title and its method, as they are published. Its `main(data)` takes the
folder of outside data, and prints Markdown tables.
"""
