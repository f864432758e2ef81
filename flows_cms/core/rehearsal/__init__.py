"""Stepping through a flow without a bot."""
