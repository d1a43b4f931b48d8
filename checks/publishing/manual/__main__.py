import sys

from .refresh import main

sys.exit(main())
