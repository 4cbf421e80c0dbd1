"""graphpipe builds decoding graphs for speech recognition."""
