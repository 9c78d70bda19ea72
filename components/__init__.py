"""Views that pages share, and the web server around them."""
