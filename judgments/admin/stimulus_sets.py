from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery
from django.http import HttpRequest

from composes_web.projects.admin_base import ProjectAdmin
from judgments.importing.vocabulary import FACTOR_JOINER
from judgments.models import Panel, Stimulus, StimulusSet, Study


@admin.register(StimulusSet)
class StimulusSetAdmin(ProjectAdmin):
    add_route = "stimulus-set-new"
    list_display = ["name", "size", "crossed", "state", "created_at"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[StimulusSet]:
        own = Stimulus.objects.filter(stimulus_set=OuterRef("pk")).order_by().values("stimulus_set")
        launched = Study.objects.filter(stimulus_set=OuterRef("pk")).exclude(state=Study.State.DRAFT)
        frozen = Exists(launched) | Exists(Panel.objects.filter(stimulus_set=OuterRef("pk")))
        sets = super().get_queryset(request)
        return sets.annotate(count=Subquery(own.annotate(n=Count("pk")).values("n")), locked=frozen)

    @admin.display(description="stimuli", ordering="count")
    def size(self, stimulus_set: StimulusSet) -> str:
        return f"{vars(stimulus_set)['count'] or 0:,}"

    @admin.display(description="factors")
    def crossed(self, stimulus_set: StimulusSet) -> str:
        return FACTOR_JOINER.join(stimulus_set.factors)

    @admin.display(ordering="locked")
    def state(self, stimulus_set: StimulusSet) -> str:
        return "Frozen" if vars(stimulus_set)["locked"] else "Editable"
