"""Print OmniSTEval's long-form scores of a folder's segments.json, references.txt and talks.jsonl as JSON.

Runs in its environment.
"""

import json
import sys
from pathlib import Path

from omnisteval.io import load_resegmentation_inputs
from omnisteval.resegment import resegment
from omnisteval.scoring import evaluate_instances

if __name__ == "__main__":
    segments, references, talks = (
        str(Path(sys.argv[1], name)) for name in ("segments.json", "references.txt", "talks.jsonl")
    )
    instances, _ = resegment(*load_resegmentation_inputs(segments, None, references, talks))
    print(json.dumps(evaluate_instances(instances, is_longform=True)[0]))
