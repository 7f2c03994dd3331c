"""Bringing cases and grades in: previewed, all or nothing, and the same when done twice."""
