"""The way in through search forms, sent as plain requests or worked in a browser."""
