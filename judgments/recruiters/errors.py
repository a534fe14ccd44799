from composes_web.errors import UserError

TIMEOUT = (5, 20)  # seconds to connect, and to answer


class Refused(UserError):
    """The recruiter said no, so nothing happened."""


class Unanswered(UserError):
    """No clear answer came, so the call may or may not have taken effect."""
