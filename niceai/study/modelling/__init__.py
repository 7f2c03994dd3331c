"""Training, keeping and applying the models."""
