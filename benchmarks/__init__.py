"""The scripts behind the published figures. Run one from the clone's root: `python -m benchmarks.speed`."""
