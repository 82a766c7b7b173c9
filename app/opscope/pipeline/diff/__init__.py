"""What differs between stages, and between runs."""
