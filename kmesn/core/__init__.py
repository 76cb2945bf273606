"""From settings and data to a result, one way.

settings → tasks (resolve) → plan → splitting → validation → stages → readouts
"""
