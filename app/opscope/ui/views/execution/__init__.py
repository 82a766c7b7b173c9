"""The Execution view: a timeline of every pipe, and the memory at each step."""
