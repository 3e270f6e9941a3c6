"""Run students' code, confined, and judge what comes of it. docs/confinement.md says how."""
