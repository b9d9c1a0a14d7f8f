"""Finds who speaks, when their turn ends, whom they address, and who interrupts."""
