"""`python -m threadtree.server` is the `threadtree` command."""

import sys

from threadtree.server.cli import main

sys.exit(main())
