"""From sound to speech probability, prosody and an embedding."""
