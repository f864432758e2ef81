"""What a bot reports of a call, and the figures that calls add up to."""
