"""The array types that stages hand to each other."""
