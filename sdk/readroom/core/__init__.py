"""Holds what every layer shares: events, state, options, errors and small maths."""
