"""The model's tokens, and the spelling of words in them."""
