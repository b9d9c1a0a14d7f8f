"""Fetches other people's networks, compiles and stores them, and runs them."""

import os

# From 1.29 on, ONNX Runtime reports to its maker unless this is set when it loads. `session.start_session` also turns
# that off by its API, for a host that imported it first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
