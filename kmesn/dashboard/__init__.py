"""The dashboard: state, background jobs, controls and views. It holds no maths of its own."""

from .explorer import Explorer, explore
from .notebook import live, use_notebook
from .page import create_page

__all__ = ["Explorer", "create_page", "explore", "live", "use_notebook"]
