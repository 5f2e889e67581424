"""Tables of mixed columns: what each column holds, and all of them as comparable numbers."""
