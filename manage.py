#!/usr/bin/env python
from capsite.cli import main

if __name__ == "__main__":  # a worker process imports this file
    main()
