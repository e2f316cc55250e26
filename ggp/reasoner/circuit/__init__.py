"""From ground rules to gates, laid out as a tape."""
