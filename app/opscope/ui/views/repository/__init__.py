"""A repository's operators, and starting a new one."""
