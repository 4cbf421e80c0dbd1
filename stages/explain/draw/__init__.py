"""Drawings of the pipeline and of graphs, as DOT or SVG."""
