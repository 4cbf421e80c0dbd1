"""What each decoder expects of a graph and of the files beside it."""
