"""The pages about calls, and what other pages show of them."""
