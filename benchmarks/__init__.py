"""Timings, each as a ratio from one run."""
