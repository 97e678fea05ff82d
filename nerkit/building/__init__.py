"""Making the folder of a model that needs no training, from a source and stages."""
