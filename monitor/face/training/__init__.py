"""Training and evaluating face models."""
