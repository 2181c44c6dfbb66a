"""From a corpus and a recipe to a model folder."""

import os

# The exporter's C++ side prints advice that is meant for us, and only this variable, read as torch loads, quiets it.
os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
