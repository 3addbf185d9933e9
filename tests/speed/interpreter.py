"""A few seconds of ordinary work for the Python interpreter: parsing, recursion, sorting and formatting."""

import ast
import difflib
import inspect
import json
import re
from collections import Counter


def work(source: str) -> int:
    regenerated = ast.unparse(ast.parse(source))
    words = Counter(re.findall(r"\w+", regenerated))
    ranking = json.loads(json.dumps(sorted(words.items(), key=lambda item: (-item[1], item[0])), indent=1))
    changes = list(difflib.unified_diff(source.splitlines(), regenerated.splitlines()))
    return len(ranking) + len(changes)


if __name__ == "__main__":
    print(sum(work(inspect.getsource(module)) for module in [ast, difflib, inspect] * 12))
