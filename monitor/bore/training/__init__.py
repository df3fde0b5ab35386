"""Training and evaluating bore models. Nothing here runs in a station."""
