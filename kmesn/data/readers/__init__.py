"""One reader per format. Each turns a path and the user's options into a `Part`."""
