"""What may be delivered. These rules are written once, for both backends."""
