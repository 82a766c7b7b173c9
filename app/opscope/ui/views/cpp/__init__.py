"""Finding one's way in C++: the outline, definitions, and find in files."""
