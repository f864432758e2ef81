"""The demo bot: three flows and the handlers behind them."""
