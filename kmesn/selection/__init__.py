"""Validation schemes, cross-validation, searches and comparisons."""
