"""Scenes, stand-in devices and measurements that the tests and the benchmarks share."""
