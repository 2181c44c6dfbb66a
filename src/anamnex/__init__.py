"""Problems, tests, procedures and medicines, with their context, from clinical text."""
