"""The stage plugins: one package for each step of the pipeline."""
