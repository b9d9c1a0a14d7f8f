"""Serves a room over HTTP: events, health and control for programs, and a dashboard for people."""

from readroom.web.schema import event_schema
from readroom.web.server import Server

__all__ = ["Server", "event_schema"]
