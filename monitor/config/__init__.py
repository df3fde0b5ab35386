"""The settings: their schema, loading them, and the secrets in them."""
