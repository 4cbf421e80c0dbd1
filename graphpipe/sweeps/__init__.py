"""Many runs from one command, on any of Hydra's launchers, and the table that compares them."""
