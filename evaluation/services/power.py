"""Starting a power simulation. Importing this loads no numeric library; the work is in `power_jobs`."""

from typing import Any

from composes_web.errors import UserError
from evaluation.analyses import designs
from evaluation.models import PowerAnalysis
from evaluation.services import analyses
from judgments.design.scales import Kind
from judgments.design.spec import Layout, Role
from judgments.models import Study


def design_of(study: Study) -> designs.StudyDesign:
    scale, design = study.scale, study.design
    if scale.kind is Kind.BEST_WORST:
        raise UserError("Power is not simulated for best-worst scaling, which gives each stimulus one score.")
    ways = ["forward", "reverse"] if scale.both_directions else [""]
    targets = study.stimulus_set.stimuli.filter(role=Role.TARGET).values_list("item", "condition", "extra")
    rows: list[tuple[Any, ...]] = [(*target, way) for way in ways for target in targets]
    items, conditions, extras, directions = ([row[column] for row in rows] for column in range(4))
    layout: dict[str, Any] = {
        "repeated": design.layout is Layout.ALL,
        "items_each": design.targets_per_participant if design.layout is Layout.POOL else None,
        "together": ["direction"] * scale.both_directions,
    }
    if scale.kind is Kind.FORCED_CHOICE:
        plan = designs.plan_of_choices(items, conditions, **layout)
    else:
        declared = {
            name: [str(extra.get(name, "")) for extra in extras] for name in study.stimulus_set.factors
        }
        plan = designs.plan_of_stimuli(items, designs.factors_of(conditions, declared, directions), **layout)
    return designs.StudyDesign(
        plan,
        len(set(items)),
        binary=scale.kind in (Kind.YES_NO, Kind.LABELS, Kind.FORCED_CHOICE),
        likert=(int(scale.low), int(scale.high)) if scale.kind is Kind.LIKERT else None,
    )


def start(*, study: Study, settings: dict[str, Any], send: bool = True) -> PowerAnalysis:
    """`settings` is what `PowerForm` cleans."""
    row, handler = PowerAnalysis(study=study, settings=settings), "evaluation.services.power_jobs.split"
    return analyses.queue(row, f"Power of {study}", handler, send=send)
