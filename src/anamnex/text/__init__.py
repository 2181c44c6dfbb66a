"""Tokens, sentences, sections and language, with offsets into the untouched text."""
