"""A first job, with playing cards: what is checked, and on which cases."""

from random import Random

from grader import Criterion, Exercise, Question
from grader.exercise import Code, Inputs

CARD_PAIRS = "mr.pairs_from(card_mapper, deck_number, deck)"
SUM = "mr.outputs_from(sum_reducer, key, values)"
MISSING = "mr.outputs_from(missing_reducer, suit, values)"
DIGIT_PAIRS = "mr.pairs_from(digit_mapper, year, words)"
SUITS = ["SPADES", "HEARTS", "DIAMONDS", "CLUBS"]
NUMBERS = list(range(2, 11))
NUMBERED_CARDS = [f"{number}{symbol}" for number in NUMBERS for symbol in "♠♥♦♣"]


def holding(hand: str, deck_number: int = 1) -> Inputs:
    return {"deck_number": deck_number, "deck": Code(f'mr.datasets.cards("{hand}")')}


def dealt(random: Random, bad_ranks: str = "", repeats: int = 0) -> Inputs:
    # Tens are tested once, so that losing them costs one criterion.
    hand = random.sample(NUMBERED_CARDS[:-4] if bad_ranks or repeats else NUMBERED_CARDS, 5)
    hand += hand[:repeats] + [rank + random.choice("♠♥♦♣") for rank in bad_ranks]
    return holding(" ".join(random.sample(hand, len(hand))), random.randint(1, 9))


card_mapper = Exercise(
    "card_mapper",
    ["card_mapper"],
    [
        Criterion(
            "emits the suit and value of each numbered card",
            2,
            CARD_PAIRS,
            [holding("9♥ 2♣"), holding("10♠ 3♦ 7♠", 2)],
            dealt,
            any_order=True,
        ),
        Criterion(
            "skips kings, queens and jacks",
            1,
            CARD_PAIRS,
            [holding("9♥ K♠ 4♣"), holding("Q♦ J♣ 5♠", 3), holding("K♥ Q♥ 6♦ J♥ J♠")],
            lambda random: dealt(random, "KQJ"),
            any_order=True,
            hidden_count=4,
        ),
        Criterion(
            "skips aces",
            1,
            CARD_PAIRS,
            [holding("A♠ 6♦ 3♥"), holding("8♣ A♥ A♦ 4♠", 4)],
            lambda random: dealt(random, "AA"),
            any_order=True,
            hidden_count=4,
        ),
        Criterion(
            "keeps the cards' order, and repeated cards",
            1,
            CARD_PAIRS,
            [holding("8♥ 3♣ 8♥"), holding("4♠ 9♦ 6♠ 4♠", 2)],
            lambda random: dealt(random, repeats=2),
            hidden_count=4,
        ),
    ],
)


def any_heap(random: Random) -> Inputs:
    key = random.choice([random.randint(1, 9), "".join(random.sample("aeinorst", 4))])
    return {"key": key, "values": random.choices(range(-5, 90), k=2) * random.randint(1, 4)}


sum_reducer = Exercise(
    "sum_reducer",
    ["sum_reducer"],
    [
        Criterion(
            "emits the suit and the sum of its values",
            2,
            SUM,
            [
                {"key": "CLUBS", "values": [7, 4]},
                {"key": "SPADES", "values": [10, 2, 5]},
                {"key": "DIAMONDS", "values": [9]},
            ],
            lambda random: {
                "key": random.choice(SUITS),
                "values": random.sample(NUMBERS, random.randint(1, 7)),
            },
        ),
        Criterion(
            "works for any key and any numbers, repeats included",
            1,
            SUM,
            [{"key": 3, "values": [1, 1, 1, 1, 1, 1]}, {"key": "tips", "values": [20, 5, 20]}],
            any_heap,
        ),
    ],
)


def left(suit: str, values: str) -> Inputs:
    """The values are given as a sum of decks, so that a reader can see the gaps."""
    return {"suit": suit, "values": Code(values)}


def losing(random: Random, *copies: int) -> Inputs:
    """Four decks' values for a suit, shuffled, with so many copies of some numbers lost."""
    lost = dict(zip(random.sample(NUMBERS, len(copies)), copies, strict=True))
    values = [number for number in NUMBERS for _ in range(4 - lost.get(number, 0))]
    return {"suit": random.choice(SUITS), "values": random.sample(values, len(values))}


def losing_copies(random: Random) -> Inputs:
    """Deck after deck, and with every ten, so that other slips cost other criteria."""
    low, high = sorted(random.sample(NUMBERS[:-1], 2))
    lost = random.choice([{}, {low: 2}, {low: 1, high: 2}, {low: 2, high: 3}])
    values = [number for deck in range(4) for number in NUMBERS if deck < 4 - lost.get(number, 0)]
    return {"suit": random.choice(SUITS), "values": values}


missing_cards = Exercise(
    "missing_cards",
    ["missing_reducer"],
    [
        Criterion(
            "lists the missing numbers, in ascending order",
            2,
            MISSING,
            [
                left("HEARTS", f"3 * {NUMBERS} + [2, 3, 4, 5, 6, 8, 9, 10]"),
                left("CLUBS", f"3 * {NUMBERS[::-1]} + [9, 8, 7, 6, 5, 4, 3]"),
                left("SPADES", f"3 * {NUMBERS}"),
            ],
            lambda random: losing(random, *[1] * random.choice([random.randint(1, 5), 9])),
            hidden_count=6,
        ),
        Criterion(
            "lists a number once for each lost card, and none if none is lost",
            1,
            MISSING,
            [
                left(
                    "SPADES", f"2 * {NUMBERS} + [2, 3, 4, 5, 6, 7, 8, 10] + [2, 4, 5, 6, 7, 8, 10]"
                ),
                left("DIAMONDS", f"4 * {NUMBERS}"),
            ],
            losing_copies,
            hidden_count=6,
        ),
        Criterion(
            "notices a number whose four cards are all lost",
            1,
            MISSING,
            [
                left("HEARTS", "2 * [2, 3, 4, 5, 6, 7, 9, 10] + 2 * [10, 9, 7, 6, 5, 4, 3, 2]"),
                left("SPADES", "3 * [2, 4, 5, 6, 7, 8, 9, 10] + [2, 4, 5, 6, 7, 8, 9, 10]"),
            ],
            lambda random: losing(random, 4),
            hidden_count=4,
        ),
    ],
)


def speech(random: Random, *bad_data: str) -> Inputs:
    sums = [f"${random.randint(1, 999)}{random.choice(['', ',000', '.50', ','])}" for _ in range(4)]
    words = [*sums, *random.sample(["the", "debt", "of", "a", "Treasury"], 2), *bad_data]
    return {"year": random.randint(1790, 2020), "words": random.sample(words, len(words))}


first_digits = Exercise(
    "first_digits",
    ["digit_mapper"],
    [
        Criterion(
            "emits the first digit of each sum, and 1",
            2,
            DIGIT_PAIRS,
            [
                {"year": 1830, "words": ["$25", "or", "$7"]},
                {"year": 1900, "words": ["$9,000,", "$1.50", "a", "$98"]},
            ],
            speech,
        ),
        Criterion(
            "skips words that are not sums of money",
            1,
            DIGIT_PAIRS,
            [
                {"year": 1860, "words": ["in", "1859", "$0.50", "$40"]},
                {"year": 1950, "words": ["$", "$600", "dollars"]},
                {"year": 1990, "words": ["US$5", "$ten", "$30", "B2", "25$"]},
            ],
            lambda random: speech(random, "$", "$0.25", "$x", "1861", "US$9", "75$"),
            hidden_count=4,
        ),
    ],
)

EXERCISES = [card_mapper, sum_reducer, missing_cards, first_digits]

QUESTIONS = [
    Question(
        "lost_suit",
        {
            "Says that the job gives no output at all for clubs": 1,
            "Explains that the reducer is called only for keys that were emitted": 1,
            "Suggests a change that works, such as emitting every suit": 1,
            "Changes only the reducer": -0.5,
        },
    ),
]
