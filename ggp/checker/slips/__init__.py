"""Finds what is valid GDL but probably not what its author meant."""
