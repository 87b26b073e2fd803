"""`peak_memory.py STALL COMMAND…` prints the command's peak resident bytes and line count.

It reads none of the output for the first STALL seconds. It is a process of its own because a
child's peak starts at its parent's size, and pytest is large.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    with subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE) as child:
        time.sleep(float(sys.argv[1]))
        lines = sum(1 for _ in child.stdout)
    unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit, lines)
    sys.exit(child.returncode)
