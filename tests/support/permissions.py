"""File permissions bind root only once it has given up a capability."""

import os

# To put before a command.
BOUND_BY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
