def answer(arguments: list[str]) -> int | None:
    return None
