"""Metrics that run a pretrained network. torch and Transformers load only when one scores."""
