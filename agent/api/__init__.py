"""What users ask of the agent outside a match: to analyse, solve, train and measure."""
