"""What each part of an assignment is worth."""

from collections.abc import Collection

from grader.exercise import Exercise
from grader.gradebook.points import rounded
from grader.gradebook.settings import Settings
from mrlib.tutor.judging import Verdict


class Scheme:
    def __init__(
        self, exercises: list[Exercise], settings: Settings, questions: Collection[str] = ()
    ) -> None:
        declared = {e.id: sum(criterion.points for criterion in e.criteria) for e in exercises}
        self.exercises = declared | settings.points
        self.marked = settings.marked  # the parts that a person marks
        self.parts = self.exercises | self.marked
        self.extra_credit = {exercise.id for exercise in exercises if exercise.extra_credit}
        self.extra_credit |= settings.optional
        self.questions = questions  # the written ones, whether or not they carry points
        required = [points for part, points in self.parts.items() if part not in self.extra_credit]
        self.out_of = rounded(sum(required))

    def scaled(self, verdict: Verdict) -> Verdict:
        """The verdict in the points that the settings give its exercise."""
        if not verdict.out_of or verdict.out_of == self.exercises[verdict.exercise]:
            return verdict
        factor = self.exercises[verdict.exercise] / verdict.out_of
        before, so_far, met = 0.0, 0.0, []
        for rule, is_met in verdict.met:  # in hundredths that add up to the whole
            so_far += rule.points * factor
            met.append((rule._replace(points=rounded(so_far) - before), is_met))
            before = rounded(so_far)
        return verdict._replace(met=met)
