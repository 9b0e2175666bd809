"""The dashboard, as the real library saves it."""

import json

from tests.sopa.tracking.commands import run_command
from tests.sopa.tracking.server import StoredRun


def count_panels(spec):
    sections = spec["panelBankConfig"]["sections"]
    return [(section["name"], len(section["panels"])) for section in sections if section["panels"]]


def test_dashboard_is_created_once_and_replaced_only_on_request(server, capsys):
    status, _, err = run_command(capsys, "dashboard", "lab/thesis")
    assert status == 1 and "project lab/thesis does not exist" in err

    server.runs["r1"] = StoredRun("r1", "lab", "thesis")
    status, out, _ = run_command(capsys, "dashboard", "lab/thesis")
    assert (status, out) == (0, f"The dashboard is at {server.url}/lab/thesis?nw=sopamorph\n")
    [view] = server.views.values()
    spec = json.loads(view["spec"])["section"]
    panel_types = {
        section["name"]: {panel["viewType"] for panel in section["panels"]}
        for section in spec["panelBankConfig"]["sections"]
        if section["panels"]
    }
    assert panel_types == {
        "Curves": {"Run History Line Plot"},
        "Accuracy": {"Bar Chart", "Media Browser"},
        "Subwords": {"Media Browser", "Weave"},
        "Similarity": {"Media Browser", "Weave"},
    }
    grouping = [key["name"] for key in spec["runSets"][0]["grouping"]]
    assert grouping == ["lang.value", "task.value", "encoder.value.name", "variant.value"]

    view["spec"] = view["spec"].replace("Curves", "My edit")
    assert "exists" in run_command(capsys, "dashboard", "lab/thesis")[1]
    assert server.count_requests("UpsertView2") == 1
    assert run_command(capsys, "dashboard", "lab/thesis", "--replace")[0] == 0
    [view] = server.views.values()
    assert "My edit" not in view["spec"]
    replaced_spec = json.loads(view["spec"])["section"]
    assert count_panels(replaced_spec) == count_panels(spec)
