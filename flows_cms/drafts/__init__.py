"""Reading drafts: their problems and their status."""
