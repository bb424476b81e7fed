from tests.work.calling import handrail  # noqa: F401
