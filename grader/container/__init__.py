"""Where the system can't confine students' code, it is examined in a Linux container.

Only the examiner runs there. The grader stays outside, and the two talk through the container's
standard streams, so no folder is shared, and no input or result is within students' reach.
"""
