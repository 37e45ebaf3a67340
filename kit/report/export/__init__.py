"""The three exports, and what their user should be told."""

from pathlib import Path

from ...base.errors import InputError, one_of, some
from ...task import Task

_OPTIONS = {"site": (), "codabench": ("track", "phase", "docker_image"), "wmt": ("track",)}
_HOLDS_REFERENCES = "This export holds the references: it is for the organizers."


def export(
    task: Task | Path | str,
    to: str,
    output: Path | str,
    *,
    track: str | None = None,
    phase: str | None = None,
    docker_image: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Export to `site`, `codabench` or `wmt`. Return remarks on what the export holds."""
    task, target = Task.open(task), one_of("export", to, _OPTIONS)
    for option, value in {"track": track, "phase": phase, "docker_image": docker_image}.items():
        if value is not None and option not in _OPTIONS[target]:
            raise InputError(f"`to={target}` takes no `{option}=`. Leave it out.")

    if target == "wmt":
        from .wmt import export_wmt

        return [_HOLDS_REFERENCES, *export_wmt(task, output, track=track, overwrite=overwrite)]
    if target == "codabench":
        from .codabench import export_codabench

        export_codabench(
            task, output, track=track, phase=phase or "test", docker_image=docker_image
        )
        names = [each.name for each in task.chosen_tracks(track)]
        scoring = task.rules.scoring_of(*names)
        differ = any(task.rules.tracks[name].scoring for name in names) and len(names) > 1
        shared = (
            f"It has the metrics that all tracks share, and ranks by {scoring.automatic_metric}."
        )
        left_out = some([*scoring.slow_metrics, *scoring.imports])
        remark = f"Codabench cannot compute {left_out}. It ranks by {scoring.automatic_metric}."
        return [
            _HOLDS_REFERENCES,
            *([remark] if left_out else [shared] if differ else []),
            "It needs an image of its own: follow README.md in the zip"
            + ("." if docker_image else ", and export again with `docker_image=`."),
            "Such bundles have not been tried on the live Codabench service.",
        ]

    from .site import export_site

    return [export_site(task, output, overwrite=overwrite)]
