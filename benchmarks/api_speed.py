"""Time every call of the API, as page_speed times the pages.

python -m benchmarks.api_speed FOLDER [PATTERN]
"""

import sys

from benchmarks.page_speed import main

MORE = [
    "/api/v1/stimuli/?study={study}",
    "/api/v1/participants/?study={study}",
    "/api/v1/ratings/?study={study}",
    "/api/v1/ratings/?study={study}&after={rating}",
    "/api/v1/ratings/?study={study}&included=true&limit=5000",
    "/api/v1/ratings/?participant={participant}",
    "/api/v1/ratings/?stimulus={stimulus}",
]

if __name__ == "__main__":
    main(*sys.argv[1:], api=True, more=MORE)
