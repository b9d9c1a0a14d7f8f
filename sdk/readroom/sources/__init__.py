"""Reads pictures and sound from devices and files, and merges them into one stream in time order."""
