"""Showing why the AI said what it said. Only `uploads` needs torch."""
