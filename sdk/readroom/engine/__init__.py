"""Holds the engine, its plan, and the models that a plan loads."""
