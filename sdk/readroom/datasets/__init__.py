"""Label tables and the layouts of corpora."""
