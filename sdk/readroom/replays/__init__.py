"""From a path to a timeline: chooses the reader, and replays it."""
