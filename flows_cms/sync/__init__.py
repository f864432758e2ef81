"""Files and drafts kept in step: the one engine behind ``flows-cms`` and ``flows_import``."""
