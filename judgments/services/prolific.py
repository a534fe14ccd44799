"""A study's posting on Prolific: draft, publish, add places and reconcile."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.html import escape

from composes_web.errors import UserError
from composes_web.projects import audit
from composes_web.projects.audit import Actor
from judgments.models import Fielding, Participant, RecruiterId, Study
from judgments.recruiters.errors import Refused, Unanswered
from judgments.services import fieldings, links, public_address, studies, vault

if TYPE_CHECKING:
    from judgments.recruiters.prolific import Client, Submission


def _client(token: str) -> "Client":
    from judgments.recruiters.prolific import Client

    return Client(settings.COMPOSES_PROLIFIC_API, token)


def client_of(fielding: Fielding) -> "Client":
    _ensure_prolific(fielding)
    return _client(vault.unseal(fielding.sealed_token))


def _ensure_prolific(fielding: Fielding) -> None:
    if fielding.recruiter != Fielding.Recruiter.PROLIFIC:
        raise UserError("Choose Prolific as the study's recruiter first.")


def _log(study: Study, actor: Actor, action: str, detail: str = "") -> None:
    audit.record(project=study.project, actor=actor, action=action, subject=study.slug, detail=detail)


def connect(study: Study, token: str, *, actor: Actor = None) -> None:
    _ensure_prolific(Fielding.of(study))
    _client(token).account()
    fieldings.configure(study, {}, token=token, actor=actor)


def _ensure_ready(study: Study) -> None:
    if study.state != Study.State.OPEN:
        raise UserError("The study must be open here before Prolific sends anyone to it.")
    public_address.ensure_reachable()


@dataclass(frozen=True)
class Posting:
    """Money is in pounds or dollars, as the researcher's Prolific account counts it."""

    name: str
    description: str
    minutes: int
    reward: Decimal
    devices: Sequence[str] = ("desktop", "tablet", "mobile")
    filters: str = ""
    leave_out: Sequence[Study] = ()
    project: str = ""
    screen_out_reward: Decimal | None = None
    screen_out_slots: int | None = None


def screens_people(study: Study) -> bool:
    return any(entry.get("eligible") for entry in study.questionnaire)


def _screening(study: Study, posting: Posting) -> tuple[int, int] | None:
    if not screens_people(study):
        return None
    if (
        not (posting.screen_out_reward and posting.screen_out_slots)
        or posting.screen_out_reward >= posting.reward
    ):
        raise UserError("Those screened out need a reward, below the study's, and a number of slots.")
    return int(posting.screen_out_reward * 100), posting.screen_out_slots


def _blocklists(earlier: Sequence[Study]) -> list[dict[str, Any]]:
    """Prolific remembers who took its own studies. For the others, it needs the ids that we still hold."""
    posted = Fielding.objects.filter(study__in=earlier).exclude(prolific_study="")
    known = RecruiterId.objects.filter(study__in=earlier).exclude(study__in=posted.values("study"))
    lists = {
        "previous_studies_blocklist": posted.values_list("prolific_study", flat=True),
        "custom_blocklist": known.values_list("external_id", flat=True),
    }
    return [{"filter_id": name, "selected_values": sorted(set(ids))} for name, ids in lists.items() if ids]


def create_draft(study: Study, posting: Posting, *, actor: Actor = None) -> None:
    """A draft costs nothing."""
    from judgments.recruiters.prolific import completion_codes, read_filters

    fielding = Fielding.of(study)
    client = client_of(fielding)
    if fielding.prolific_study:
        raise UserError("This study is on Prolific already.")
    _ensure_ready(study)
    filters = read_filters(posting.filters, client.filters()) if posting.filters.strip() else []
    draft = {
        "name": posting.name,
        "internal_name": study.slug,
        "description": escape(posting.description),
        "external_study_url": links.participant_link(study),
        "prolific_id_option": "url_parameters",
        "completion_codes": completion_codes(fielding.codes, screening=_screening(study, posting)),
        "total_available_places": max(1, study.places - study.participants.included().count()),
        "estimated_completion_time": posting.minutes,
        "reward": int(posting.reward * 100),
        "device_compatibility": list(posting.devices),
        "filters": filters + _blocklists(posting.leave_out),
        **({"project": posting.project} if posting.project else {}),
    }
    made = client.create_draft(draft)
    Fielding.objects.filter(pk=fielding.pk, prolific_study="").update(prolific_study=made)
    _log(study, actor, "drafted on Prolific")


def forget_draft(study: Study, *, actor: Actor = None) -> None:
    """Make way for a new draft. A published study stays: its submissions are still to be reviewed."""
    fielding = Fielding.of(study)
    try:
        published = client_of(fielding).study(fielding.prolific_study)["status"] != "UNPUBLISHED"
    except Refused:  # It may have been deleted there, unless it is the token that is refused.
        client_of(fielding).account()
        published = study.participants.exists()
    if published:
        raise UserError("The study is published on Prolific, so it stays linked.")
    Fielding.objects.filter(pk=fielding.pk).update(prolific_study="")
    _log(study, actor, "unlinked Prolific draft")


@dataclass(frozen=True)
class Quote:
    """What publishing, or adding places, would cost."""

    before: int  # places that are paid for already
    places: int
    reward: Decimal
    screening: Decimal = Decimal(0)  # at most, for those screened out
    with_fees: Decimal | None = None  # Prolific's own total, where it gives one

    @property
    def cost(self) -> Decimal:
        return self.places * self.reward + self.screening

    @property
    def terms(self) -> str:
        """What the researcher confirms. If it changes meanwhile, nothing is spent."""
        return f"{self.before}+{self.places}x{self.reward}={self.cost}"


def money(minor_units: float) -> Decimal:
    return Decimal(round(minor_units)).scaleb(-2)


def quote(study: Study, more: int = 0) -> Quote:
    """For publishing or, with `more`, for that many more places."""
    fielding = Fielding.of(study)
    posted = client_of(fielding).study(fielding.prolific_study)
    if (posted["status"] == "UNPUBLISHED") == bool(more):
        raise UserError("Publish the study first." if more else "The study is published already.")
    if posted["external_study_url"] != links.participant_link(study):
        raise UserError("Prolific holds another address for this study than COMPOSES_PUBLIC_URL gives now.")
    total, reward = posted["total_available_places"], money(posted["reward"])
    if more:
        return Quote(total, more, reward)
    actions = [action for code in posted["completion_codes"] for action in code["actions"]]
    screening = sum(own.get("fixed_screen_out_reward", 0) * own.get("slots", 0) for own in actions)
    with_fees = money(posted["total_cost"]) if posted.get("total_cost") else None
    return Quote(0, total, reward, money(screening), with_fees)


@contextmanager
def _one_attempt(study: Study, description: str) -> Iterator[None]:
    """Record a call that spends money before it is made. With no clear answer, the record bars another."""
    own = Fielding.objects.filter(study=study)
    if not own.filter(unconfirmed_call="").update(unconfirmed_call=description):
        raise UserError("An earlier call to Prolific is unconfirmed. Check its outcome there first.")
    try:
        yield
    except UserError as error:
        if not isinstance(error, Unanswered):
            own.update(unconfirmed_call="")
        raise
    own.update(unconfirmed_call="")


def spend(study: Study, *, more: int = 0, terms: str, actor: Actor = None) -> None:
    """Publish, or add `more` places, on the terms that the researcher confirmed."""
    fielding = Fielding.of(study)
    _ensure_ready(study)
    with _one_attempt(study, f"add {more} places" if more else "publish"):
        try:
            offer, outsiders = quote(study, more), _finished_outside(fielding, published=bool(more))
        except Unanswered as error:
            raise UserError(f"{error} Nothing was spent.") from None
        if offer.terms != terms:
            raise UserError("The places or the reward have changed on Prolific. Nothing was spent.")
        total = offer.before + offer.places
        _log(study, actor, "ordered on Prolific", f"{offer.places} places, {offer.cost} before fees")
        try:
            if more:
                client_of(fielding).set_places(fielding.prolific_study, total)
            else:
                client_of(fielding).publish(fielding.prolific_study)
        except Unanswered:
            _make_room(study, total + outsiders, actor)  # People may be on their way.
            raise
        _make_room(study, total + outsiders, actor)


def _finished_outside(fielding: Fielding, *, published: bool) -> int:
    """How many finished here without a place on Prolific, as a pilot's participants do."""
    if not published:
        return fielding.study.participants.filter(finished_at__isnull=False).count()
    return sum(match.finished and not match.submission for match in reconcile(fielding))


def _make_room(study: Study, total: int, actor: Actor) -> None:
    """Those who were replaced, or finished as surplus, used a place on Prolific and hold none here."""
    study.refresh_from_db()
    placeless = study.participants.filter(finished_at__isnull=False, place=None).count()
    if (lacking := total - study.places - placeless) > 0:
        studies.add_places(study, lacking, actor=actor)


def acknowledge(study: Study, *, actor: Actor = None) -> None:
    """The researcher has looked up on Prolific what became of the unconfirmed call."""
    Fielding.objects.filter(study=study).update(unconfirmed_call="")
    _log(study, actor, "checked a Prolific call")


@dataclass(frozen=True)
class Match:
    """A submission on Prolific and our own record of the same person. Either may be missing."""

    external_id: str
    submission: "Submission | None"
    participant: Participant | None
    right_code: bool

    @property
    def finished(self) -> bool:
        return bool(self.participant and self.participant.finished_at)

    @property
    def note(self) -> str:
        """What does not add up, if anything. Our own records judge, not the code."""
        if self.submission is None:
            return "Prolific has no submission with this id."
        if self.finished and not self.right_code and self.submission.status != "ACTIVE":
            return "Finished here, without entering the code. Their work is complete."
        if self.right_code and not self.finished:
            return "Entered the completion code, but did not finish here."
        return ""


def reconcile(fielding: Fielding) -> list[Match]:
    rows = RecruiterId.objects.filter(study=fielding.study_id).select_related("participant")
    ours = {row.external_id: row.participant for row in rows.defer("participant__stored_trials")}
    theirs = client_of(fielding).submissions(fielding.prolific_study)
    code = fielding.codes["finished"].casefold()
    matches = [
        Match(own.participant, own, ours.get(own.participant), own.code.strip().casefold() == code)
        for own in theirs
    ]
    seen = {own.participant for own in theirs}
    return matches + [Match(id, None, own, False) for id, own in ours.items() if id not in seen]
