"""The Numba decorators, and the building blocks that kernels of several stages share."""
