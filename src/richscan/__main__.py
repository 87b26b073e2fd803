import sys

from richscan._cli import main

sys.exit(main())
