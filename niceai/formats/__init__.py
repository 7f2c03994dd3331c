"""Files in and out, as plain records."""
