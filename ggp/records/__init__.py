"""What is stored about matches: typed entries, their files, and replaying them. See docs/records.md."""
