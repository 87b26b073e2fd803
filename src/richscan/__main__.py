import sys

from richscan._cli import program

sys.exit(program())
