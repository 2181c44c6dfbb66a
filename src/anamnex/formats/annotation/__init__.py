"""The formats of annotation tools and corpora, and what they share."""
