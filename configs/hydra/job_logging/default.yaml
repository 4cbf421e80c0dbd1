# No log file, and no change to the logging of a program that calls graphpipe.
version: 1
root: null
disable_existing_loggers: false
