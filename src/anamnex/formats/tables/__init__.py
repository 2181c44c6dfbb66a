"""Tables of notes in; tables of findings, patients and OMOP rows out."""
