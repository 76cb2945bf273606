"""Data sets: the built-in ones, the paper's, and users' own files."""

from kmesn.data.dataset import DataError, Dataset
from kmesn.data.load import load_data
from kmesn.data.upload import load_upload, preview_upload

__all__ = ["DataError", "Dataset", "load_data", "load_upload", "preview_upload"]
