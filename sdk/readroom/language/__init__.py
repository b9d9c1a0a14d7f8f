"""The language stage: transcripts, the language model, and what the words say about behavior."""
