"""Fit, flag, update and export: the API that notebooks and the command line share."""
