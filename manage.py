#!/usr/bin/env python
from capsite.cli import main

main()
