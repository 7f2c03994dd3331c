"""`python -m niceai.cli`, for where the `niceai` script is not on the path."""

from niceai.cli import main

main()
