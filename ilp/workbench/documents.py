"""The Documents page."""

from ilp.workbench.visit import Visit
from ilp.workbench.widgets import box


async def page(visit: Visit) -> None:
    with box("toolbar"):
        visit.picker("source", "Documents", await visit.names("corpus", "store"))
