"""Fails unless the wheel holds every file of ``flows_cms`` that git has, and nothing else."""

import subprocess
import sys
from zipfile import ZipFile

listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "flows_cms"]
source = set(subprocess.check_output(listing, text=True).splitlines())
packed = {name for name in ZipFile(sys.argv[1]).namelist() if ".dist-info/" not in name}
if packed != source:
    sys.exit(f"The wheel lacks {sorted(source - packed)}, and adds {sorted(packed - source)}.")
print(f"The wheel holds the {len(packed)} files of flows_cms.")
