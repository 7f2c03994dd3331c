"""Assisted-reading rounds: does seeing the AI, or its reasons too, help a reader?"""
