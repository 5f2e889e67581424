"""A search for inputs that crash lowdim's readers and patterns, or make them slow."""
