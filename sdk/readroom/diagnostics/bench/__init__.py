"""Measures what readroom costs on this device, for `readroom bench`."""
