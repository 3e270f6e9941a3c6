"""How many of real beginners' wrong programs do the edits mend?

    python benchmarks/pointers/beginners.py DATA [--show]

DATA is the unpacked `data.zip` of Refactory (github.com/githubhuyang/refactory), or any part of it.
It holds attempts at five questions by students of the National University of Singapore, published
by Hu, Ahmed, Mechtaev, Leong and Roychoudhury (ASE 2019). Their code runs in this process.
"""

import ast
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from time import process_time

from mrlib.tutor.locating import Cases, locate


def point(question, path):
    calls = [file.read_text().strip() for file in sorted(question.glob("ans/input_*.txt"))]
    outputs = sorted(question.glob("ans/output_*.txt"))
    expected = [ast.literal_eval(file.read_text().strip()) for file in outputs]
    codes = [compile(call, "<case>", "eval") for call in calls]
    given = {}
    for file in question.glob("code/global.py"):
        exec(file.read_text(), given)
    namespace = given | {"__name__": "__main__"}
    exec(compile(path.read_text(), path, "exec"), namespace)
    functions = sorted({call.partition("(")[0] for call in calls})

    def attempt(trial, number):
        answer = eval(codes[number], given | {name: trial.get(name) for name in functions})
        return answer == expected[number], answer

    return locate(namespace, functions, Cases(attempt, expected))


def main(data, show):
    counts, seconds = Counter(), []
    for question in sorted(data.glob("question_*")):
        for path in sorted(question.glob("code/wrong/*.py")):
            started = process_time()
            pointer = point(question, path)
            seconds.append(process_time() - started)
            kind = "nothing" if not pointer else "mended" if pointer.mended else "symptom"
            counts[kind] += 1
            if show:
                print(f"{path.name}: {pointer.message if pointer else kind} ({seconds[-1]:.2f} s)")
                for _, line, text, start, end, advice in pointer.places if pointer else []:
                    marked = f"{text[:start]}«{text[start:end]}»{text[end:]}".strip()
                    print(f"    {line}: {marked}\n        {advice}")
    for kind, count in counts.most_common():
        print(f"{kind}: {count} of {counts.total()} ({count / counts.total():.0%})")
    print(f"CPU seconds: {median(seconds):.2f} at the median, {max(seconds):.2f} at worst")


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--show" in sys.argv)
