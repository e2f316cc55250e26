"""Compiles kernels, and gives them bits and vectors."""
