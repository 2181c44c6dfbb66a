"""FHIR R4 output."""
