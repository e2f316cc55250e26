"""What a role knows: its history, its belief, and the keys that name them."""
