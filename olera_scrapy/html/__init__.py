"""Reading HTML: its tokens, its visible text, and the labels of its values."""
