from judgments.models.fielding import Fielding, Tally
from judgments.models.participants import Participant, RecruiterId
from judgments.models.ratings import Rating, Summary
from judgments.models.stimuli import Stimulus, StimulusSet
from judgments.models.studies import Study, StudyList

__all__ = [
    "Fielding",
    "Participant",
    "Rating",
    "RecruiterId",
    "Stimulus",
    "StimulusSet",
    "Study",
    "StudyList",
    "Summary",
    "Tally",
]
