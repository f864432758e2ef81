"""The pages of chats and scenarios."""
