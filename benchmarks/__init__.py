"""lowdim and its peers side by side: time, peak memory and quality."""
