"""Result in, figure out. The dashboard, the notebooks and the reports draw with these charts."""

from .data import ClassBalance, FrameMap, Histogram, Lines
from .mosaic import Centroids, Mosaic
from .player import Player
from .reservoir import Activity, Decay, Eigenvalues
from .scores import Elbow, FoldScores, RidgePath, Trail
from .studies import ClusterGrowth, Comparison, Landscape
from .style import Chart
from .validation import Agreement, Backtest, Confusion, Forecast, SchemeDiagram

__all__ = [
    "Activity", "Agreement", "Backtest", "Centroids", "Chart", "ClassBalance", "ClusterGrowth",
    "Comparison", "Confusion", "Decay", "Eigenvalues", "Elbow", "FoldScores", "Forecast",
    "FrameMap", "Histogram", "Landscape", "Lines", "Mosaic", "Player", "RidgePath",
    "SchemeDiagram", "Trail",
]  # fmt: skip
