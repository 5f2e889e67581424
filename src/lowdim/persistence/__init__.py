"""Model files: the container, declared state, and migrations from earlier formats."""
