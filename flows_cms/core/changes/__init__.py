"""Comparing, merging and searching flows."""
