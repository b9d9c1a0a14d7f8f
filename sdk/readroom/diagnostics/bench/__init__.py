"""What readroom costs on this device: `readroom bench`."""
