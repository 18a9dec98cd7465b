"""The rows of a fit.

In memory they are one `Part`. Over Dask they are many, which may not fit in the workers' memory
together. So each pass reads them again and keeps nothing: whatever a learner knows of a row is a
function of its features, its labels and a small model.
"""
