"""The edits that are made on the map, each a pure function from a snapshot to a snapshot."""
