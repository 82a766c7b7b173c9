"""Where an output differs from its golden, and why."""
