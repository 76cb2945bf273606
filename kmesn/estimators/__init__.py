"""The scikit-learn estimators, the chain of stages behind them, and model files."""
