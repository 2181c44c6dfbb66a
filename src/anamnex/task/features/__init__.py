"""Tokens as a network's inputs: hashed for our own recipes, and as each baseline needs them."""
