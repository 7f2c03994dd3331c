"""Blind NICE grading of colon polyps, and an AI that shows its reasons."""
