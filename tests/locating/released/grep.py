"""Cases as version 0.1.0 had them."""

from random import Random

from grader import Criterion, Exercise
from grader.exercise import Inputs

GREP = "mr.pairs_from(partial(grep_mapper, pattern=pattern), line_number, line)"


def made_up_words(random: Random, count: int, holding: str = "") -> list[str]:
    """Different words. Those that aren't asked to hold something have none of its letters."""
    words: dict[str, None] = {}
    while len(words) < count:
        start, end = ("".join(random.choices("bdglmuy", k=random.randint(0, 3))) for _ in "se")
        words[start + (holding or random.choice("bdglm")) + end] = None
    return list(words)


def grepping(random: Random, copies: int, margin: str) -> Inputs:
    wanted, absent = made_up_words(random, 2, "".join(random.sample("aeinorst", 2)))
    words = made_up_words(random, 2) + [wanted] * copies + made_up_words(random, 1)
    patterns = [wanted, f"zz|{wanted}", f"{wanted[:-1]}.", f"z{absent}", f"^{wanted}"]
    return {
        "line_number": random.randint(1, 999),
        "line": margin + " ".join(words) + margin,
        "pattern": random.choice(patterns),
    }


grep = Exercise(
    "grep",
    ["grep_mapper"],
    [
        Criterion(
            "emits the lines that the pattern matches, anywhere",
            2,
            GREP,
            [
                {"line_number": 1, "line": "my light", "pattern": "light"},
                {"line_number": 2, "line": "my days", "pattern": "light"},
                {"line_number": 3, "line": "dark world", "pattern": "light|dark"},
                {"line_number": 4, "line": "world and wide", "pattern": "w.de$"},
            ],
            lambda random: grepping(random, 1, ""),
            hidden_count=12,
        ),
        Criterion(
            "emits a line once, exactly as it came",
            1,
            GREP,
            [
                {"line_number": 11, "line": "  Bear his yoak, his State", "pattern": "his"},
                {"line_number": 14, "line": "  They also serve.", "pattern": "e"},
            ],
            lambda random: grepping(random, 2, "  "),
        ),
    ],
)

EXERCISES = [grep]
