"""An error log: its root cause, what it states, and the next step."""
