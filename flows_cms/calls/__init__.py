"""Calls that bots report: taking them in, counting them and letting them expire."""
