"""Proofs for models with integer variables: a point, and a tree that bounds all others."""
