"""The observable cues, a file for each. They are rules of geometry over time, with no trained weights.

A length whose name ends in `_WIDTHS` is in the person's own shoulder widths, one in `_PALMS` in the lengths of their
palm, and one in `_SPANS` in the distance between their outer eye corners.
"""
