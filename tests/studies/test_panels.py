import pytest
from django.urls import reverse
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from composes_web.errors import UserError
from composes_web.stimuli import Task
from judgments.design.scales import Kind
from judgments.services import panels
from judgments.services.panels import Entry

LABELS = {"e": "entailment", "n": "neutral", "c": "contradiction"}


@pytest.fixture
def clients(sign_in):
    return [sign_in("owner"), sign_in("viewer", "bo"), sign_in("viewer", "cy")]


@pytest.fixture
def panel(make_study, project, clients):
    return panels.create_panel(
        project=project,
        title="Quantifiers",
        stimulus_set=make_study(task="entailment", items=2).stimulus_set,
        task=Task.ENTAILMENT,
        kind=Kind.LABELS,
        members=[client.user for client in clients],
    )


def label(panel, client, letters, comment=""):
    ids = panel.targets.values_list("pk", flat=True)
    panels.vote(
        panel, client.user, {pk: Entry(LABELS[c], comment) for pk, c in zip(ids, letters, strict=False)}
    )


def gold(study):
    return "".join(summary.label[0] for summary in study.summaries.order_by("stimulus"))


def test_nobody_sees_a_colleagues_label_before_the_opening(panel, clients):
    label(panel, clients[1], "encc", comment="only bo knows")
    routes = ("panel", "panel-label", "panel-export")

    def pages():
        return [
            clients[0].get(reverse(route, args=[panel.pk]), {"view": "all"}).getvalue() for route in routes
        ]

    assert [b"only bo knows" in page for page in pages()] == [False, False, False]
    with pytest.raises(UserError, match="two members must label everything"):
        panels.open_labels(panel)
    label(panel, clients[2], "eeee")
    panels.open_labels(panel)
    assert [b"only bo knows" in page for page in pages()] == [False, True, True]


def test_settling_makes_versions_and_leaves_the_blind_agreement(panel, clients):
    blind = ["encc", "enne", "eenc"]
    for client, letters in zip(clients, blind, strict=True):
        label(panel, client, letters)
    panels.open_labels(panel)
    before = panels.blind_agreement(panel)
    _, _, third, fourth = panel.targets.values_list("pk", flat=True)
    with pytest.raises(UserError, match="still disagree on 3"):
        panels.publish(panel)

    label(panel, clients[2], "en")
    panels.rule(panel, clients[1].user, {third: "neutral", fourth: panels.LEAVE_OUT})
    first = panels.publish(panel)
    panels.rule(panel, clients[1].user, {fourth: "contradiction"})
    second = panels.publish(panel)

    assert (gold(first), gold(second)) == ("enn", "ennc")
    assert (second.slug, second.state, second.origin) == ("quantifiers-gold-v2", "closed", "panel")
    assert panels.blind_agreement(panel) == before
    assert before.unanimous == 0.25
    assert before.kappa == pytest.approx(fleiss_kappa(aggregate_raters(list(zip(*blind, strict=True)))[0]))


def test_only_members_label_and_the_set_is_frozen(panel, sign_in):
    with pytest.raises(UserError, match="Only the panel's members"):
        label(panel, sign_in("editor"), "e")
    with pytest.raises(UserError, match="cannot change"):
        panel.targets.first().save()


def test_a_gold_set_keeps_splits_however_they_were_spelt(panel, clients):
    panel.targets.update(extra={"split": "Validation"})
    for client in clients:
        label(panel, client, "eenc")
    panels.open_labels(panel)

    assert {summary.split for summary in panels.publish(panel).summaries.all()} == {"dev"}
