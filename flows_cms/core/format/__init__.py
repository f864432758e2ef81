"""What a flow document is made of."""
