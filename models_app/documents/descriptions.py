"""Put into words what was read of a file, and what was left out."""

from itertools import groupby

from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from .worker.result import Summary

MAX_RANGES = 6  # Beyond this, pages without text are counted and not listed.


def describe(summary: Summary) -> str:
    """Return a line such as "40 pages as text; pages 2, 3 have no text; 4 pictures not seen"."""
    if size := summary.get("shrunk"):
        return _("Shrunk to %(width)d × %(height)d") % {"width": size[0], "height": size[1]}
    clauses = [_describe_extent(summary)]
    if summary.get("blank"):
        clauses.append(_describe_blank(summary))
    if summary.get("markup"):
        clauses.append(_("tags and scripts left out"))
    if count := summary.get("pictures"):
        clauses.append(ngettext("%(count)d picture not seen", "%(count)d pictures not seen", count) % {"count": count})
    if count := summary.get("formulas"):
        message = ngettext("%(count)d formula has no saved result", "%(count)d formulas have no saved result", count)
        clauses.append(message % {"count": count})
    if count := summary.get("errors"):
        message = ngettext("%(count)d error cell left empty", "%(count)d error cells left empty", count)
        clauses.append(message % {"count": count})
    if count := summary.get("comments"):
        message = ngettext("%(count)d comment not read", "%(count)d comments not read", count)
        clauses.append(message % {"count": count})
    return pgettext("between clauses", "; ").join(clauses)


def _describe_extent(summary: Summary) -> str:
    count = summary.get("count", 0)
    match summary.get("unit"):
        case "page":
            message = ngettext("%(count)d page as text", "%(count)d pages as text", count)
        case "sheet":
            message = ngettext("%(count)d sheet as text", "%(count)d sheets as text", count)
        case "slide":
            message = ngettext("%(count)d slide as text", "%(count)d slides as text", count)
        case _:
            return _("Read as text")
    return message % {"count": count}


def _describe_blank(summary: Summary) -> str:
    count = len(summary["blank"])
    ranges = number_ranges(summary["blank"])
    if len(ranges) > MAX_RANGES:
        return _("%(count)d of them have no text") % {"count": count}
    numbers = ranges[-1]
    if len(ranges) > 1:
        others = _(", ").join(ranges[:-1])
        numbers = _("%(others)s and %(last)s") % {"others": others, "last": ranges[-1]}
    if summary["unit"] == "slide":
        message = ngettext("slide %(numbers)s has no text", "slides %(numbers)s have no text", count)
    else:
        message = ngettext("page %(numbers)s has no text", "pages %(numbers)s have no text", count)
    return message % {"numbers": numbers}


def number_ranges(numbers: list[int]) -> list[str]:
    """Return rising numbers as text, with three or more in a row as one range."""
    ranges = []
    for _offset, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _index, number in group]
        ranges += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else run
    return ranges
