"""`python -m graphpipe`."""

from graphpipe.cli.main import main

main()
