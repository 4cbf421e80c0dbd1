"""What is added to G: slots, hotwords, the open vocabulary and silence."""
