"""What several cues measure alike: arms, fingers, strokes, and how much someone talks."""
