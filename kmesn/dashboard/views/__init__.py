"""One view a file. Each is built for one data set, and computes only while it is visible."""

from .base import View
from .centroids import CentroidsView
from .compare import CompareView
from .data import DataView
from .keep import KeepView
from .overview import Overview
from .reservoir import ReservoirView
from .search import SearchView
from .validation import ValidationView

VIEWS: dict[str, type[View]] = {
    "overview": Overview,
    "data": DataView,
    "centroids": CentroidsView,
    "reservoir": ReservoirView,
    "validation": ValidationView,
    "search": SearchView,
    "compare": CompareView,
    "keep": KeepView,
}
