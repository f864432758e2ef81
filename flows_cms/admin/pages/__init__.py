"""The pages that the flow admin adds to Django's own."""
