"""Print the releases that a report of ``pip install --dry-run`` would install, apart from nerkit, for pip."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    for item in json.loads(Path(sys.argv[1]).read_bytes())["install"]:
        if (name := item["metadata"]["name"]) != "nerkit":
            print(f"{name}=={item['metadata']['version']}")
