"""LG by the usual recipe: compose L with G, determinize, minimize. kaldifst does the work."""
