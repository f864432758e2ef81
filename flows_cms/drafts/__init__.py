"""Reading drafts: their problems, status, history and files."""
