"""Reads ROS 2 messages and bags as input."""
