"""The `composes` command."""

import os
import sys

from composes_web.errors import UserError

BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def configure() -> None:
    """Set up the environment. It must run before Django or numpy is imported."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "composes_web.settings"
    for variable in BLAS_THREADS:
        # Otherwise every worker process takes every core, and participants wait.
        os.environ.setdefault(variable, "1")


def main() -> None:
    configure()
    from django.core.management import execute_from_command_line

    try:
        execute_from_command_line(["composes", *sys.argv[1:]])
    except UserError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        os._exit(141)  # The reader, such as `head`, has had enough.
    except KeyboardInterrupt:
        sys.exit(130)
