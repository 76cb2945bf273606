"""The dashboard: state, background jobs, controls and views. It holds no maths of its own."""

from .explorer import Explorer, explore
from .page import create_page, warm_up

__all__ = ["Explorer", "create_page", "explore", "warm_up"]
