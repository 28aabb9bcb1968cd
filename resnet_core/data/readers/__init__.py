"""A file for each format of data set. `finding.py` has the list of them."""
