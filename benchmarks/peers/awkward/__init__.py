"""Edge-case submissions of the kinds that students submit, each with its expected score."""
