"""From sound to scores, with a CTC model of Hugging Face. Its libraries are the extra `audio`."""
