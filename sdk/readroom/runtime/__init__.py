"""Gets other people's networks onto this device and runs them: store, compiler, sessions."""

import os

# From 1.29 on, ONNX Runtime reports to its maker unless this is set when it loads. Its own call comes too late.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
