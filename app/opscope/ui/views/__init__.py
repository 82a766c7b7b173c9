"""What a tab shows of its subject."""
