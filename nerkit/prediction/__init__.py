"""From text to entities: the predictor, loading one from a folder, scoring it, and bulk jobs."""
