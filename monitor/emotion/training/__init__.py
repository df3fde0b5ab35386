"""Training and evaluating emotion models. Nothing here runs in a station."""
