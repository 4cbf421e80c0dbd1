"""The folder that a decoder loads."""
