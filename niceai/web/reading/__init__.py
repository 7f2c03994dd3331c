"""The reading room: one browser component, and the routes that it talks to."""
