"""Whole jobs, from a data set to a result. The commands are thin layers over these."""
