"""The server: who may reach it, whose workspace a request opens, and the routes beside Dash's own."""
