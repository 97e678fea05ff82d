"""A run as it lies on disk: the layout of its folder, its log, and its data. Nothing here needs torch."""
