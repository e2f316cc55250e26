"""Regret minimisation from sampled matches."""
