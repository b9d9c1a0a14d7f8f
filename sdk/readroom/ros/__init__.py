"""Publishes what a room perceives as the topics of ROS4HRI (REP 155), from a ROS 2 node or into a bag."""

from readroom.ros.bag_writer import BagWriter
from readroom.ros.bridge import Bridge

__all__ = ["BagWriter", "Bridge"]
