"""A folder of files in step with a CMS: what the two sides share, and what the folder needs."""
