"""Drawings of graphs, as DOT or SVG."""
