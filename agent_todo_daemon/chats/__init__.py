"""The chats that tasks come from: what is kept of them, and the rights that go with them."""
