"""Feature scaling, learnt from training rows and kept as plain arrays."""
