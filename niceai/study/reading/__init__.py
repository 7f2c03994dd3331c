"""Blind reading: who reads what, in which order, and how a read is saved."""
