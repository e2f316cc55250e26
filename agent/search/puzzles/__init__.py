"""Games of one role, where random play may never see a reward."""
