"""Define and save the W&B dashboard."""

from typing import TYPE_CHECKING

from sopa.errors import SopaError
from sopa.tracking.content import FIGURE_PREFIX, SAMPLE_KEY, TABLE_PREFIX
from sopa.tracking.options import TrackingOptions
from sopa.tracking.remote import open_project

if TYPE_CHECKING:
    from wandb_workspaces.workspaces import Workspace

VIEW_NAME = "nw-sopamorph-v"
"""The view's name on the server. By default the library generates a new one for each view."""

MAX_GROUPS = 300
"""The paper's study has 261 combinations of language, task and model; W&B's default is 10."""

CURVES = {"dev_accuracy": "Dev accuracy", "dev_loss": "Dev loss", "train_loss": "Training loss"}
FACTORS = {"lang": "language", "task": "task", "encoder.name": "encoder"}

GROUP_KEYS = (*FACTORS, "variant")
"""Runs that agree in these differ only in their seed."""


def build_dashboard(entity: str, project: str) -> "Workspace":
    """Build the unsaved view. Each line or bar is the mean over a group's runs."""
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as views

    def build_curve(metric: str, title: str, factor: str | None = None) -> "panels.LinePlot":
        groupby = panels.Config(factor) if factor else None
        return panels.LinePlot(title=title, x="epoch", y=[metric], groupby=groupby)

    def build_bar_plot(
        title: str, factor: str | None = None, metric: str = "test_accuracy"
    ) -> "panels.BarPlot":
        return panels.BarPlot(
            title=title,
            metrics=[metric],
            groupby=panels.Config(factor) if factor else None,
            range_x=(0, 1),
            max_runs_to_show=MAX_GROUPS,
            max_bars_to_show=MAX_GROUPS,
        )

    def build_figure(name: str, title: str) -> "panels.MediaBrowser":
        return panels.MediaBrowser(title=title, media_keys=[FIGURE_PREFIX + name], num_columns=1)

    sections = {
        "Curves": [
            *(build_curve(metric, title) for metric, title in CURVES.items()),
            *(
                build_curve("dev_accuracy", f"Dev accuracy by {label}", key)
                for key, label in FACTORS.items()
            ),
        ],
        "Accuracy": [
            build_bar_plot("Test accuracy"),
            build_bar_plot("Test accuracy on unseen lemmas", metric="test_accuracy_unseen_lemmas"),
            build_bar_plot("Rule baseline", metric="baseline_accuracy"),
            build_bar_plot("Best dev accuracy", metric="dev_accuracy"),
            *(build_bar_plot(f"Test accuracy by {label}", key) for key, label in FACTORS.items()),
            build_figure("accuracy", "Accuracy by language, task and encoder"),
            build_figure("search", "Dev accuracy by searched setting"),
        ],
        "Subwords": [
            panels.WeavePanelSummaryTable(table_name=SAMPLE_KEY),
            panels.WeavePanelSummaryTable(table_name=TABLE_PREFIX + "subwords"),
            build_figure("subwords", "Most frequent subwords"),
        ],
        "Similarity": [
            build_figure("similarity", "Heatmaps: the paper's measure"),
            build_figure("similarity-importance", "Heatmaps: the importance measure"),
            build_figure("controls", "Similarity beside its controls"),
            panels.WeavePanelSummaryTable(table_name=TABLE_PREFIX + "similarity"),
        ],
    }
    workspace = views.Workspace(
        entity=entity,
        project=project,
        name="sopa-morph",
        sections=[views.Section(name, items, is_open=True) for name, items in sections.items()],
        settings=views.WorkspaceSettings(x_axis="epoch", max_runs=MAX_GROUPS),
        runset_settings=views.RunsetSettings(groupby=[views.Config(key) for key in GROUP_KEYS]),
    )
    # The library has no public way to name a view or to list the saved ones.
    workspace._internal_name = VIEW_NAME
    return workspace


def save_dashboard(options: TrackingOptions, replace: bool) -> tuple[str, bool]:
    """Return the URL and whether it was saved. Preserve an existing view unless `replace`."""
    from wandb_workspaces.workspaces import Workspace

    with open_project(options, "create the dashboard") as project:
        workspace = build_dashboard(project.entity, project.name)
        try:
            existing = Workspace.from_url(workspace.url)
        except ValueError as error:
            if str(error).startswith("Workspace "):
                return workspace.save().url, True
            if str(error).startswith("Project "):
                raise SopaError(
                    f"W&B project {project} does not exist or is not accessible; "
                    "train or upload a run first."
                ) from error
            raise
        if replace:
            for attribute in ("name", "sections", "settings", "runset_settings"):
                setattr(existing, attribute, getattr(workspace, attribute))
            existing.save()
        return existing.url, replace
