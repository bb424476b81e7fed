def answer() -> int | None:
    return None
