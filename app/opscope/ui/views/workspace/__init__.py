"""A workspace's cases."""
