"""Decoding, cleaning and cropping of endoscopy images."""
