"""Linear reducers: PCA, LSI and random mapping."""
