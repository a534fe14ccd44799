"""Stored results, arranged for the templates."""

from typing import Any

from evaluation import figures, panels, plots
from evaluation.analyses.display import term_tests
from evaluation.findings.wording import MISSING, agreement_conclusion, number, ranked, share

Row = dict[str, Any]
HEADINGS = {
    "text2": "Second text",
    "sd": "SD",
    "z": "Mean z-score",
    "dawid_skene": "Dawid-Skene",
    "certainty": "Its certainty",
}


def of_run(result: Row, sample: Row) -> Row:
    rows = plots.named([dict(zip(sample["columns"], row, strict=True)) for row in sample["data"]])
    models, by_labels = ranked(result), result["measure"] == "accuracy"
    place = {entry["name"]: index for index, entry in enumerate(models + result["baselines"])}
    added = [test for test in result["nested"] if test["kind"] != "curvature"]
    curvature = {test["model"]: test for test in result["nested"] if test["kind"] == "curvature"}
    comparisons = [_leader_first(pair, place, 100 if by_labels else 1) for pair in result["comparisons"]]
    return {
        "result": result,
        "by_labels": by_labels,
        "facts": figures.counts(result),
        "board": figures.leaderboard(result),
        "label_board": figures.leaderboard(result, "accuracy") if result["folds"] and not by_labels else None,
        "board_chart": plots.leaderboard(result),
        "comparisons": sorted(comparisons, key=lambda pair: (place[pair["first"]], place[pair["second"]])),
        "has_williams": any(pair["p_williams"] is not None for pair in comparisons),
        "minimal_pairs": sorted(
            ({"model": model["name"], **found} for model in models for found in model["minimal_pairs"]),
            key=lambda row: row["factor"],
        ),
        "added": sorted(added, key=lambda test: (place[test["model"]], place.get(test["beyond"], -1))),
        "fitted": [model | {"panel": panels.residuals(model)} for model in models if model["fit"]],
        "coefficients": panels.coefficients(result),
        "by_condition": panels.by_condition(result),
        "playground_space": "" if result["run"]["space"] == "default" else result["run"]["space"],
        "sampled": len(rows) if len(rows) < result["stimuli"] else None,
        "models": [
            model
            | {
                "sentence": panels.model_sentence(result, model),
                "in_playground": _without_measure(model["name"]),
                "scatter": plots.scatter(result, rows, model["name"]),
                "confusion": list(zip(result["labels"], model["confusion"] or [], strict=False)),
                "curvature": curvature.get(model["name"]),
                "not_covered": _commonest_first(model["not_covered"]),
                "backoffs": _commonest_first(model.get("backoffs", {})),
                "skipped_words": _commonest_first(model["skipped_words"]),
            }
            for model in models
        ],
    }


def of_people(result: Row) -> Row:
    table = result["first_stimuli"]
    names = HEADINGS | {"human": result["score_name"]}
    numeric = [
        any(isinstance(row[i], int | float) for row in table["data"]) for i in range(len(table["columns"]))
    ]
    redundant = {"majority", "share_yes", "share_no", *["ratings"] * (not result["ratings"])}
    columns = [(i, name) for i, name in enumerate(table["columns"]) if name not in redundant]
    return {
        "result": result,
        "facts": figures.counts(result),
        **of_people_in_brief(result),
        "headings": [
            (names.get(name, name.removeprefix("share_").capitalize()), numeric[i]) for i, name in columns
        ],
        "rows": [[(_cell(name, row[i]), numeric[i]) for i, name in columns] for row in table["data"]],
    }


def of_people_in_brief(result: Row) -> Row:
    made = (panels.conditions, panels.interaction, panels.distribution, panels.participants)
    return {
        "conclusion": agreement_conclusion(result),
        "agreement": figures.agreement(result),
        "panels": [panel for make in made if (panel := make(result))],
    }


def of_design(analysis: Row) -> Row:
    """The default analysis in brief."""
    fits = [model["fit"] for model in analysis["models"]]
    tests = term_tests(fits) if fits[0]["conditions"] else None
    return {"conclusion": " ".join(analysis["conclusion"]), "tests": tests, "fits": fits}


def _without_measure(name: str) -> str:
    """The playground has no task, and a derivation does not depend on the measure."""
    model, _, written = name.partition(":")
    kept = ",".join(setting for setting in written.split(",") if not setting.startswith("measure="))
    return f"{model}:{kept}" if kept else model


def _leader_first(pair: Row, place: dict[str, int], unit: int) -> Row:
    """The pair in the leaderboard's order, with accuracies in percentage points."""
    first, second = sorted((pair["first"], pair["second"]), key=place.__getitem__)
    unit *= 1 if first == pair["first"] else -1
    return pair | {
        "first": first,
        "second": second,
        "difference": None if pair["difference"] is None else unit * pair["difference"],
        "ci": pair["ci"] and sorted(unit * end for end in pair["ci"]),
    }


def _commonest_first(counts: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda entry: -entry[1])


def _cell(column: str, value: Any) -> str:
    if column.startswith("share_") or column == "certainty":
        return share(value)
    return MISSING if value is None else number(value) if isinstance(value, float) else str(value)
