"""Every write to a bot's values and variants. Each operation takes an actor."""
