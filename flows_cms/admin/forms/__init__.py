"""The forms of the node page and the flow page."""
