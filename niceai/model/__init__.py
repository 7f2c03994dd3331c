"""The models: arrays in, results out."""
