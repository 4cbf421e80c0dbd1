"""The stages: a module or a package for each step, with its keys and its calls into the library."""
