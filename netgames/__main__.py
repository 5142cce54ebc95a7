import sys

from netgames.cli import main

if __name__ == "__main__":
    sys.exit(main())
