import pytest

from composes_web.errors import UserError
from composes_web.stimuli import Task
from judgments.importing.mapping import guess_rating_mapping
from judgments.importing.ratings import read_ratings
from judgments.importing.sources import open_source


def ratings(text, task=Task.PLAUSIBILITY, **options):
    table = open_source(text.encode() if isinstance(text, str) else text).table
    return read_ratings(table, guess_rating_mapping(table, task), task, **options)


def triples(found):
    return sorted((row.participant, found.stimuli.rows[row.stimulus].text, row.value) for row in found.rows)


@pytest.mark.parametrize(
    "text",
    [
        "rater,sentence,score\np1,A a.,1\np1,B b.,2.5\np2,A a.,3\n",
        "Score;Rater;Sentence\n1;p1;A a.\n2,5;p1;B b.\n3 - fine;p2;A a.\nNA;p2;B b.",
        "sentence,p1,p2\nA a.,1,3\nB b.,2.5,\n",
        "participant,A a.,B b.\np1,1,2.5\np2,3,\n",
    ],
)
def test_long_and_wide_tables_give_the_same_ratings(text):
    assert triples(ratings(text)) == [("p1", "A a.", 1), ("p1", "B b.", 2.5), ("p2", "A a.", 3)]


def test_blanks_repeats_and_strays_are_reported_with_their_rows():
    found = ratings("rater,text,score\np,a,1\np,a,7\np,b,\nq,a,99\nq,b,4\n")
    assert triples(found) == [("p", "a", 1), ("p", "a", 7), ("q", "b", 4)]
    blank, stray, repeat = found.notes
    assert "1 blank rating (row 4): left out" in blank
    assert "off the scale of 1 to 7 (99 in row 5): left out" in stray
    assert "(row 3): kept" in repeat


def test_a_rare_zero_is_off_a_seven_point_scale_unless_the_scale_says_otherwise():
    text = "rater,text,score\n" + "".join(f"p{i},a,{i % 7 + 1}\n" for i in range(300)) + "z,a,0"
    assert len(ratings(text).rows) == 300
    assert len(ratings(text, scale="0-7").rows) == 301


@pytest.mark.parametrize(("ids", "participants"), [("1122", 2), ("1234", 0), ("1212", 0)])
def test_an_id_column_never_splits_a_stimulus(ids, participants):
    found = ratings(
        "id,text,rating\n" + "".join(f"{n},{text},3\n" for n, text in zip(ids, "abab", strict=True))
    )
    assert (len(found.stimuli.rows), len(found.participants), found.summaries) == (2, participants, False)


def test_an_odd_scale_in_few_ratings_is_kept_but_reported():
    found = ratings("rater,text,score\np,a,1\np,b,8\n")
    assert len(found.rows) == 2 and "1 to 8, which is no usual scale" in found.notes[0]


def test_without_participants_single_values_are_summaries_and_repeated_ones_are_ratings():
    assert ratings("text,mean\na,1.5\nb,2\n").summaries
    assert not ratings("text,rating\na,1\na,2\nb,2\n").summaries
    assert triples(ratings('text,ratings\na,"[1, 2]"\nb,[3]\n')) == [("", "a", 1), ("", "a", 2), ("", "b", 3)]


def test_entailment_labels_and_splits():
    found = ratings(
        "premise,hypothesis,label,split\na,b,ENTAILMENT,TRIAL\na,c,Neutral,Test\n", Task.ENTAILMENT
    )
    assert [row.value for row in found.rows] == ["entailment", "neutral"]
    assert [row.extra["split"] for row in found.stimuli.rows] == ["dev", "test"]


def test_unknown_answers_are_refused_until_they_are_recoded():
    text = "rater,text,response\np,a,good\np,b,bad\n"
    with pytest.raises(UserError, match=r'Row 2: "good" .* recode'):
        ratings(text)
    assert triples(ratings(text, recode="Good=1, bad=0")) == [("p", "a", 1), ("p", "b", 0)]


def test_a_second_id_is_not_kept_with_the_stimuli():
    found = ratings("rater,code,email,text,score,topic\np,X1,a@b,a,1,pets\nq,X2,a@b,b,2,pets\n")
    assert [row.extra for row in found.stimuli.rows] == [{"topic": "pets"}] * 2


def test_a_qualtrics_rating_study():
    ids = ",".join(f'"{{""ImportId"":""{name}""}}"' for name in ("status", "_recordId", "QID1", "QID2"))
    text = (
        f"Status,ResponseId,Q1,Q2\nType,ID,A a.,B b.\n{ids}\n0,R_1,7 - Natural,\n1,R_2,1,1\n0,R_3,,Odd (2)\n"
    )
    assert triples(ratings(text)) == [("R_1", "A a.", 7), ("R_3", "B b.", 2)]


@pytest.mark.parametrize(
    ("name", "count", "participants", "total"),
    [  # counted with pandas and awk
        ("pcibex-results.csv", 432, 8, 1351),
        ("jspsych-results.csv", 162, 1, 83),
        ("lrex-results.csv.gz", 7980, 95, 34936),
        ("qualtrics-export.csv", 1, 1, 2),
        ("mturk-batch-results.csv", 431, 8, 1987),
    ],
)
def test_exports_of_other_tools(shared_data, name, count, participants, total):
    found = ratings(shared_data / "saved-files" / name)
    assert (len(found.rows), len(found.participants)) == (count, participants)
    assert sum(row.value for row in found.rows) == total


@pytest.mark.parametrize("name", ["jspsych-results.csv", "mturk-batch-results.csv"])
def test_exports_are_recognised_whatever_the_case_of_their_header(shared_data, name):
    header, body = (shared_data / "saved-files" / name).read_text().split("\n", 1)
    assert triples(ratings(f"{header.upper()}\n{body}")) == triples(ratings(f"{header}\n{body}"))


def test_pcibex_results_saved_again_with_semicolons(shared_data):
    text = (shared_data / "saved-files/pcibex-results.csv").read_text()
    assert triples(ratings(text.replace(",", ";"))) == triples(ratings(text))


def test_response_times_may_carry_their_unit():
    table = open_source(b"participant,text,rating,rt_ms\np,A b,4,1200 ms\np,C d,5,\n").table
    ratings = read_ratings(table, guess_rating_mapping(table), Task.PLAUSIBILITY)
    assert [row.rt_ms for row in ratings.rows] == [1200, None]
