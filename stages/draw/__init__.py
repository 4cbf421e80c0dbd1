"""`graphpipe draw`."""
