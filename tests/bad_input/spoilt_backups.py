"""Restores spoilt backups of an empty site, in a process of its own: a test may open no second database."""

from contextlib import suppress

import django
from hypothesis import given

from composes_web.errors import UserError
from tests.bad_input.mutations import fuzzing, spoilt_zip


def main():
    from django.conf import settings

    from composes_web.backups import services as backups
    from composes_web.command import prepare_database
    from composes_web.projects.models import Project

    prepare_database()
    backups.back_up(file := settings.COMPOSES_HOME.with_name("backup.zip"))

    @fuzzing(12)
    @given(spoilt_zip(file.read_bytes()))
    def check(data):
        file.write_bytes(data)
        with suppress(UserError):
            backups.restore(file, overwrite=True)
        assert Project.objects.count() == 1

    check()


django.setup()
main()
