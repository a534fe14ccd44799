#!/usr/bin/env python
from composes_web.cli import main

if __name__ == "__main__":
    main()
