"""Data sets: the built-in ones, the paper's, and users' own files."""

from kmesn.data.dataset import DataError, Dataset
from kmesn.data.load import load_data

__all__ = ["DataError", "Dataset", "load_data"]
