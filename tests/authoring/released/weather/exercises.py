from grader import Criterion, Exercise

JOB = "mr.map_reduce(reading_mapper, hottest_reducer, days)"


def days(random, gaps):
    return {
        "days": [
            (random.choice(["Oslo", "Lima", "Pune"]), random.sample(range(-30, 40), 3) + gaps)
            for _ in range(5)
        ]
    }


EXERCISES = [
    Exercise(
        "hottest",
        functions=["reading_mapper", "hottest_reducer"],
        criteria=[
            Criterion(
                "finds each station's highest reading",
                points=3,
                call=JOB,
                public=[{"days": [("Oslo", [3, 7])]}, {"days": [("Oslo", [-4]), ("Oslo", [0])]}],
                hidden=lambda random: days(random, []),
            ),
            Criterion(
                "skips missing readings",
                points=1,
                call=JOB,
                public=[{"days": [("Lima", [None, 22])]}],
                hidden=lambda random: days(random, [None]),
            ),
        ],
    )
]
