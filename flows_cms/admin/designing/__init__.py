"""The map on a page of its own, where a flow is designed. ``admin.map`` does the drawing."""
