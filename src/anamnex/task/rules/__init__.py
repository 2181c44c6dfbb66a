"""The few hand-written rules, which run after the network."""
