"""HTML pages that load nothing from elsewhere. Their templates escape every value."""

from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..base.languages import language_name
from ..formats.display.table import Table

if TYPE_CHECKING:
    from ..task import Track


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html.jinja").render(values)


def track_title(track: "Track") -> str:
    return f"{language_name(track.source_language)} to {language_name(track.target_language)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def cluster_starts(table: Table) -> list[int]:
    """The rows, after the first, at which a new cluster begins."""
    titles = [column.title for column in table.columns]
    if "Cluster" not in titles:
        return []
    clusters = [row[titles.index("Cluster")] for row in table.rows]
    return [
        index
        for index, cluster in enumerate(clusters)
        if cluster not in (None, 1, *clusters[:index])
    ]


def escaping_environment(package: str, folder: str) -> Environment:
    """For the templates in a package's folder."""
    return Environment(
        loader=PackageLoader(package, folder),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


@cache
def _environment() -> Environment:
    environment = escaping_environment("mtkit.report", ".")
    environment.filters |= {
        "cluster_starts": cluster_starts,
        "counted": counted,
        "track_title": track_title,
    }
    return environment
