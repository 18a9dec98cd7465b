"""Fitted parts that only the model files of earlier releases hold."""
