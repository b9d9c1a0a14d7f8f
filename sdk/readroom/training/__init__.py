"""Trains emotion models and adapters, and teaches gestures. No other package imports PyTorch.

For a model, `recipe` lists the corpora, `extract` turns their clips into examples, and `trainer` fits one network for
each modality (`fit_voice`, `fit_pixels`, `fit_vectors`). For an adapter, `adapter_data` and `lines` give utterances to
`adapter_trainer`. For a gesture, `teach` fits a template to what `teach_takes` saw. `jobs` is what the command calls.
"""
