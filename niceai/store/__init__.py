"""The database and the image files. Nothing here checks who is asking: `study` does."""
