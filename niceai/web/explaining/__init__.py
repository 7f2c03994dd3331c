"""The widgets of an explanation."""
