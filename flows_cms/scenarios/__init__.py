"""Saved conversations: keeping them, playing them to an LLM, and what came of it."""
