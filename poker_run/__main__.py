import sys

from poker_run.cli import main

sys.exit(main())
