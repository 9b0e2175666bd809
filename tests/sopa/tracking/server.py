"""A fake W&B server on loopback, implementing the API subset that the real client needs."""

import base64
import gzip
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

API_KEY = "5eed" * 10
ENTITY = "ada"
NOW = "2026-01-01T00:00:00"


@dataclass
class StoredRun:
    id: str
    entity: str
    project: str
    fields: dict = field(default_factory=dict)
    state: str = "running"
    history: list = field(default_factory=list)
    summary: dict = field(default_factory=dict)

    @property
    def config(self):
        config = json.loads(self.fields.get("config", "{}"))
        return {key: item["value"] for key, item in config.items() if key != "_wandb"}

    def get_curve(self, key):
        return [row[key] for row in self.history if key in row and "train_loss" in row]


@dataclass
class StoredArtifact:
    id: str
    input: dict
    committed: bool = False

    @property
    def name(self):
        return self.input["artifactCollectionName"]


def build_project_node(entity, name):
    return {"id": name, "internalId": name, "name": name, "entity": {"id": entity, "name": entity}}


class FakeServer:
    """The stored state, and one method for each GraphQL operation, named as the client names it.

    `fault(operation)` may return an HTTP status to fail a request with, or "hang" to never
    respond. The operation is a GraphQL name, "file_stream", "PUT" or "GET".
    """

    def __init__(self):
        self.runs = {}
        self.artifacts = {}
        self.views = {}
        self.blobs = {}
        self.requests = []
        self.unhandled_requests = []
        self.page_size = 50
        self.fault = lambda operation: None
        self.lock = threading.Lock()
        self.closing = threading.Event()
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler)
        self.http.fake_server = self
        # A client that is killed in mid-request is expected here.
        self.http.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.http.shutdown()
        self.http.server_close()

    def count_requests(self, operation):
        return sum(name == operation for name, _ in self.requests)

    def list_committed(self, artifact_type):
        stored = self.artifacts.values()
        return [a for a in stored if a.committed and a.input["artifactTypeName"] == artifact_type]

    def read_files(self, artifact):
        """Return an artifact's content by file name."""
        manifest = json.loads(self.blobs[f"/manifests/{artifact.id}"])
        return {
            name: self.blobs[self.get_blob_path(entry["digest"])]
            for name, entry in manifest["contents"].items()
        }

    def read_table(self, run, key):
        """Return a logged table as a list of rows."""
        table = json.loads(self.blobs[f"/files/{run.id}/{run.summary[key]['path']}"])
        return [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]

    def get_blob_path(self, digest):
        return f"/blobs/{base64.b64decode(digest).hex()}"

    def handle_file_stream(self, run_id, body):
        run = self.runs[run_id]
        files = body.get("files") or {}
        if chunk := files.get("wandb-history.jsonl"):
            run.history[chunk["offset"] :] = map(json.loads, chunk["content"])
        if chunk := files.get("wandb-summary.json"):
            run.summary = json.loads(chunk["content"][-1])
        if body.get("complete"):
            run.state = "failed" if body.get("exitcode") else "finished"
        return {"exitcode": None, "limits": {}}

    def Viewer(self, **_):
        user = {"id": "1", "entity": ENTITY, "username": ENTITY, "email": "ada@example.org"}
        return {"viewer": user | {"flags": "{}", "teams": {"edges": []}}}

    GetDefaultEntity = Viewer

    def ServerFeaturesQuery(self, **_):
        return {"serverInfo": {"features": []}}

    ServerFeatures = ServerFeaturesQuery

    def UpsertBucket(self, id=None, name=None, entity=None, project=None, **fields):
        run_id = name or id
        inserted = run_id not in self.runs
        run = self.runs.setdefault(run_id, StoredRun(run_id, entity or ENTITY, project))
        run.fields |= {key: value for key, value in fields.items() if value is not None}
        bucket = self.build_bucket(run) | {"project": build_project_node(run.entity, run.project)}
        return {"upsertBucket": {"bucket": bucket, "inserted": inserted}}

    def build_bucket(self, run):
        return {
            "id": run.id,
            "name": run.id,
            "displayName": run.fields.get("displayName"),
            "config": run.fields.get("config", "{}"),
            "state": run.state,
            "summaryMetrics": json.dumps(run.summary),
            "historyLineCount": len(run.history),
            "historyTail": json.dumps([json.dumps(row) for row in run.history[-1:]]),
            "eventsLineCount": 0,
            "logLineCount": 0,
            "eventsTail": "[]",
            "wandbConfig": '{"t": {}}',
            "tags": [],
            "sweepName": None,
        }

    def RunResumeStatus(self, project, name, entity=None):
        run = self.runs.get(name)
        node = build_project_node(entity or ENTITY, project)
        return {"model": node | {"bucket": run and self.build_bucket(run)}}

    def RunStoppedStatus(self, **_):
        return {"project": {"run": {"stopped": False}}}

    def Run(self, name, **_):
        return {"project": {"run": self.build_bucket(self.runs[name])}}

    def Runs(self, entity, project, filters, order, cursor=None, perPage=50):
        runs = [r for r in self.runs.values() if (r.entity, r.project) == (entity, project)]
        if not runs:
            return {"project": None}
        conditions = json.loads(filters).items()
        runs = [
            run for run in runs if all(run.fields.get(key) == value for key, value in conditions)
        ]
        runs = runs[::-1] if order == "-created_at" else runs
        start = int(cursor or 0)
        end = min(len(runs), start + min(perPage, self.page_size))
        edges = [
            {"node": self.build_bucket(runs[i]), "cursor": str(i + 1)} for i in range(start, end)
        ]
        page = {"edges": edges, "pageInfo": {"endCursor": str(end), "hasNextPage": end < len(runs)}}
        return {"project": {"internalId": project, "runCount": len(runs), "runs": page}}

    def View(self, entityName, name, viewName, **_):
        if not any((r.entity, r.project) == (entityName, name) for r in self.runs.values()):
            return {"project": None}
        view = self.views.get((entityName, name, viewName))
        return {"project": {"allViews": {"edges": [{"node": view}] if view else []}}}

    def UpsertView2(self, entityName, projectName, name, displayName, spec, id=None, **_):
        key = (entityName, projectName, name)
        assert id == self.views.get(key, {}).get("id"), "a view is updated by its id"
        view = {"id": name, "name": name, "displayName": displayName, "spec": spec}
        self.views[key] = view | {"updatedAt": NOW}
        return {"upsertView": {"view": self.views[key], "inserted": id is None}}

    def CreateRunFiles(self, run, files, **_):
        urls = [{"name": name, "uploadUrl": f"{self.url}/files/{run}/{name}"} for name in files]
        return {"createRunFiles": {"runID": run, "uploadHeaders": [], "files": urls}}

    def CreateArtifact(self, input):
        identity = ("entityName", "projectName", "artifactCollectionName", "digest")
        duplicates = (
            a for a in self.artifacts.values() if all(a.input[k] == input[k] for k in identity)
        )
        artifact = next(duplicates, None) or StoredArtifact(f"a{len(self.artifacts)}", input)
        self.artifacts[artifact.id] = artifact
        return {"createArtifact": {"artifact": self.build_artifact_node(artifact)}}

    def build_artifact_node(self, artifact):
        project = build_project_node(artifact.input["entityName"], artifact.input["projectName"])
        sequence = {"__typename": "ArtifactSequence", "name": artifact.name, "project": project}
        return {
            "__typename": "Artifact",
            "id": artifact.id,
            "state": "COMMITTED" if artifact.committed else "PENDING",
            "artifactSequence": sequence | {"latestArtifact": None},
            "artifactType": {"name": artifact.input["artifactTypeName"]},
            "digest": artifact.input["digest"],
            "versionIndex": 0,
            "ttlDurationSeconds": -2,
            "ttlIsInherited": False,
            "size": 0,
            "fileCount": 0,
            "createdAt": NOW,
            "tags": [],
            "aliases": [],
        } | dict.fromkeys(("description", "metadata", "historyStep", "commitHash", "updatedAt"))

    def CreateArtifactManifest(self, artifactID, **_):
        file = {"id": "1", "uploadUrl": f"{self.url}/manifests/{artifactID}", "uploadHeaders": []}
        return {"createArtifactManifest": {"artifactManifest": {"id": artifactID, "file": file}}}

    def UpdateArtifactManifest(self, artifactManifestID, **_):
        created = self.CreateArtifactManifest(artifactManifestID)
        return {"updateArtifactManifest": created["createArtifactManifest"]}

    def CreateArtifactFiles(self, input):
        nodes = [
            {
                "uploadUrl": self.url + self.get_blob_path(file["md5"]),
                "uploadHeaders": [],
                "artifact": {"id": file["artifactID"]},
            }
            for file in input["artifactFiles"]
        ]
        return {"createArtifactFiles": {"files": {"edges": [{"node": node} for node in nodes]}}}

    def CommitArtifact(self, artifactID):
        self.artifacts[artifactID].committed = True
        return {
            "commitArtifact": {"artifact": self.build_artifact_node(self.artifacts[artifactID])}
        }

    def ArtifactByID(self, id, **_):
        return {"artifact": self.build_artifact_node(self.artifacts[id])}

    def ArtifactType(self, **_):
        return {"project": {"artifact": None}}

    def ArtifactMembershipByName(self, entity, project, name, **_):
        membership = None
        for artifact in self.artifacts.values():
            path = [artifact.input["entityName"], artifact.input["projectName"], artifact.name]
            if artifact.committed and path == [entity, project, name.removesuffix(":latest")]:
                node = self.build_artifact_node(artifact)
                membership = node | {
                    "__typename": "ArtifactCollectionMembership",
                    "artifactCollection": node["artifactSequence"],
                    "artifact": node,
                }
        return {"project": {"artifactCollectionMembership": membership}}

    def FetchArtifactManifest(self, id):
        return {
            "artifact": {"currentManifest": {"file": {"directUrl": f"{self.url}/manifests/{id}"}}}
        }


class RequestHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle_request(self):
        server = self.server.fake_server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        path = unquote(self.path)
        if path == "/graphql":
            operation = re.search(r"(?:query|mutation)\s+(\w+)", json.loads(body)["query"])[1]
        else:
            operation = "file_stream" if path.endswith("/file_stream") else self.command
        server.requests.append((operation, body))
        fault = server.fault(operation)
        token = base64.b64encode(f"api:{API_KEY}".encode()).decode()
        if fault == "hang":
            server.closing.wait()
        elif fault:
            self.send_reply(fault, {"errors": [{"message": self.responses[fault][0]}]})
        elif self.command == "POST" and self.headers.get("Authorization") != f"Basic {token}":
            self.send_reply(401, {"errors": [{"message": "user is not logged in"}]})
        else:
            with server.lock:
                status, content = self.route_request(server, operation, path, body)
            self.send_reply(status, content)

    do_GET = do_PUT = do_POST = handle_request

    def route_request(self, server, operation, path, body):
        if operation == "PUT":
            server.blobs[path] = body
            return 200, b""
        if operation == "GET":
            if path.startswith("/artifacts"):
                path = f"/blobs/{re.search('[0-9a-f]{32}', path)[0]}"
            return (200, server.blobs[path]) if path in server.blobs else (404, b"")
        if operation == "file_stream":
            return 200, server.handle_file_stream(path.split("/")[-2], json.loads(body))
        try:
            variables = json.loads(body).get("variables") or {}
            return 200, {"data": getattr(server, operation)(**variables)}
        except Exception as error:
            # The client would retry a dropped connection; it does not retry a 400.
            server.unhandled_requests.append((operation, repr(error), body))
            return 400, {"errors": [{"message": repr(error)}]}

    def send_reply(self, status, content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
