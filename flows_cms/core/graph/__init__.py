"""How the nodes of a flow are linked."""
