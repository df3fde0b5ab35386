"""What commands show on a terminal: messages, progress bars and tables."""
