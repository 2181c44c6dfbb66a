"""Quantities, dictionaries and ICD-10 coding."""
