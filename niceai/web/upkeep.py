"""The work that a server starts by itself."""

import logging
import time
from threading import Thread

from niceai.study import daily_backup, lettering
from niceai.study.actor import SYSTEM
from niceai.study.importing.originals import clear_up
from niceai.study.workspace import Study

_EVERY_SECONDS = 300


def start(study: Study) -> None:
    """Check unchecked images now. From time to time, clear up after a killed import and start
    the daily backup if it is due."""
    lettering.start(study, SYSTEM)

    def watch() -> None:
        while True:
            time.sleep(_EVERY_SECONDS)
            try:
                clear_up(study, SYSTEM)
                daily_backup.start_if_due(study, SYSTEM)
            except Exception:
                logging.getLogger(__name__).exception("The upkeep failed.")

    Thread(target=watch, daemon=True).start()
