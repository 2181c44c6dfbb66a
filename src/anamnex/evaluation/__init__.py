"""Scores, kinds of error and significance."""
