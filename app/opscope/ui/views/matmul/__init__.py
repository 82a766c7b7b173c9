"""Matmul suites."""
