def counted(number: int, one: str, many: str = "") -> str:
    """Such as "1 item", "1,200 items" or "2 stimuli"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
